#include "decoder/model/compress.h"

#include <zstd.h>

#include "decoder/base/cursor.h"
#include "decoder/base/error.h"

enum {
    BLOB_VERSION = 3, /* of the envelope; a new field is a new section, and leaves it as it is */
    FASTEST_LEVEL = 1,
    LIGHT_LEVEL = -12
};

static size_t compress_frame(uint8_t *out, const void *data, size_t size, int level) {
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        g_error("no memory for zstd");
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, true);
    size_t used = ZSTD_compress2(context, out, ZSTD_compressBound(size), data, size);
    if (ZSTD_isError(used))
        g_error("zstd: %s", ZSTD_getErrorName(used)); /* only for want of memory */
    ZSTD_freeCCtx(context);
    return used;
}

static GBytes *compress_at(int level, const void *data, size_t size, size_t head_size) {
    size_t body_size = size - head_size, used = 1;
    uint8_t *blob = g_malloc(1 + ZSTD_compressBound(head_size) + ZSTD_compressBound(body_size));
    blob[0] = BLOB_VERSION;
    if (head_size)
        used += compress_frame(blob + used, data, head_size, level);
    used += compress_frame(blob + used, (const uint8_t *)data + head_size, body_size, level);
    return g_bytes_new_take(g_realloc(blob, used), used);
}

GBytes *blob_compress_with_head(const void *data, size_t size, size_t head_size) {
    return compress_at(FASTEST_LEVEL, data, size, head_size);
}

GBytes *blob_compress_lightly(const void *data, size_t size) {
    return compress_at(LIGHT_LEVEL, data, size, 0);
}

GBytes *blob_compress(const void *data, size_t size) {
    return blob_compress_with_head(data, size, 0);
}

/* Empty and failed if the blob has another version. */
static Cursor frames_of(GBytes *blob) {
    Cursor in = cursor_over(g_bytes_get_data(blob, NULL), g_bytes_get_size(blob), false);
    if (cursor_u8(&in) != BLOB_VERSION)
        cursor_fail(&in);
    return in;
}

/* zstd's error codes are larger than any size, so they fail the cursor. */
static Cursor take_frame(Cursor *frames) {
    return cursor_take(frames, ZSTD_findFrameCompressedSize(frames->at, cursor_left(frames)));
}

/* UINT64_MAX if the frames do not say. */
static uint64_t content_size(Cursor frames) {
    uint64_t total = 0;
    do {
        Cursor frame = take_frame(&frames);
        uint64_t size = ZSTD_getFrameContentSize(frame.at, cursor_left(&frame));
        if (frames.failed || size >= ZSTD_CONTENTSIZE_ERROR ||
            __builtin_add_overflow(total, size, &total))
            return UINT64_MAX;
    } while (cursor_left(&frames));
    return total;
}

uint64_t blob_expanded_size(GBytes *blob) {
    uint64_t size = content_size(frames_of(blob));
    return size == UINT64_MAX ? 0 : size;
}

static GBytes *expand(Cursor frames, size_t limit, GError **error) {
    uint64_t size = content_size(frames);
    g_autofree void *data = size <= limit ? g_try_malloc(size + 1) : NULL;
    if (!data || ZSTD_decompress(data, size, frames.at, cursor_left(&frames)) != size) {
        error_set(error, ERROR_INTERNAL,
                  "packed data is damaged, too large or of an unknown version");
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&data), size);
}

GBytes *blob_expand(GBytes *blob, size_t limit, GError **error) {
    return expand(frames_of(blob), limit, error);
}

GBytes *blob_expand_head(GBytes *blob, size_t limit, GError **error) {
    Cursor frames = frames_of(blob);
    return expand(take_frame(&frames), limit, error);
}
