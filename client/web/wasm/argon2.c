// Argon2id for `src/wasm/argon2.ts`.
#include <argon2.h>

// Returns 0, or one of Argon2's error codes.
__attribute__((export_name("argon2id"))) int notewrap_argon2id(
    const void *password, size_t password_size, const void *salt, size_t salt_size, void *key, size_t key_size,
    uint32_t memory_kib, uint32_t passes, uint32_t lanes) {
    return argon2id_hash_raw(passes, memory_kib, lanes, password, password_size, salt, salt_size, key, key_size);
}
