// zstd's decoder for `src/wasm/zstd.ts`.
#include <zstd.h>
#include <zstd_errors.h>

enum outcome { DECODED = 0, BAD_DATA = 1, NO_MEMORY = 2 };

// Only data that fills `output` exactly counts as decoded. The prefix may be empty.
__attribute__((export_name("unzstd"))) enum outcome notewrap_unzstd(
    const void *data, size_t data_size, const void *prefix, size_t prefix_size, void *output, size_t output_size) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context) return NO_MEMORY;
    size_t result = ZSTD_DCtx_refPrefix(context, prefix, prefix_size);
    if (!ZSTD_isError(result)) result = ZSTD_decompressDCtx(context, output, output_size, data, data_size);
    ZSTD_freeDCtx(context);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return NO_MEMORY;
    return result == output_size ? DECODED : BAD_DATA;
}
