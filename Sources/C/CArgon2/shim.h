#include <argon2.h>
#include <sys/mman.h>

// Argon2 reads all over its memory, which huge pages make quicker. The library wipes it before it is freed.
static inline int nw_argon2_allocate(uint8_t **memory, size_t size) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *memory = start == MAP_FAILED ? NULL : start;
    if (*memory) madvise(start, size, MADV_HUGEPAGE);
    return *memory ? ARGON2_OK : ARGON2_MEMORY_ALLOCATION_ERROR;
}

static inline void nw_argon2_free(uint8_t *memory, size_t size) { munmap(memory, size); }

// argon2id_hash_raw, with that memory.
static inline int nw_argon2id(
    uint32_t passes, uint32_t kibibytes, uint32_t lanes, const void *password, size_t password_size, const void *salt,
    size_t salt_size, void *output, uint32_t output_size) {
    if (password_size > ARGON2_MAX_PWD_LENGTH) return ARGON2_PWD_TOO_LONG;
    if (salt_size > ARGON2_MAX_SALT_LENGTH) return ARGON2_SALT_TOO_LONG;
    argon2_context context = {
        .out = output, .outlen = output_size, .pwd = (uint8_t *)password, .pwdlen = (uint32_t)password_size,
        .salt = (uint8_t *)salt, .saltlen = (uint32_t)salt_size, .t_cost = passes, .m_cost = kibibytes, .lanes = lanes,
        .threads = lanes, .version = ARGON2_VERSION_13, .allocate_cbk = nw_argon2_allocate, .free_cbk = nw_argon2_free};
    return argon2id_ctx(&context);
}
