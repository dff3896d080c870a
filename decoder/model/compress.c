#include "decoder/model/compress.h"

#include <zstd.h>

#include "decoder/base/error.h"

enum {
    FASTEST_LEVEL = 1
};

GBytes *blob_compress(uint8_t version, const void *data, size_t size) {
    size_t room = ZSTD_compressBound(size);
    uint8_t *blob = g_malloc(1 + room);
    blob[0] = version;
    size_t used = ZSTD_compress(blob + 1, room, data, size, FASTEST_LEVEL);
    if (ZSTD_isError(used))
        g_error("zstd: %s", ZSTD_getErrorName(used)); /* only for want of memory */
    return g_bytes_new_take(g_realloc(blob, 1 + used), 1 + used);
}

uint64_t blob_expanded_size(GBytes *blob) {
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(blob, &size);
    uint64_t expanded = size ? ZSTD_getFrameContentSize(bytes + 1, size - 1) : 0;
    return expanded < ZSTD_CONTENTSIZE_ERROR ? expanded : 0;
}

GBytes *blob_expand(GBytes *blob, uint8_t version, size_t limit, GError **error) {
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(blob, &size);
    if (size == 0 || bytes[0] != version) {
        error_set(error, ERROR_INTERNAL, "packed data is of an unknown version");
        return NULL;
    }
    unsigned long long expanded = ZSTD_getFrameContentSize(bytes + 1, size - 1);
    g_autofree void *data = expanded <= limit ? g_try_malloc(expanded + 1) : NULL;
    if (!data || ZSTD_decompress(data, expanded, bytes + 1, size - 1) != expanded) {
        error_set(error, ERROR_INTERNAL, "packed data is damaged or too large");
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&data), expanded);
}
