#include "tests/unit/support/framing.h"

#include <zstd.h>

enum {
    HEADER_SIZE = 16,
    LARGEST_PAYLOAD = UINT16_MAX - HEADER_SIZE,
};

static void put_header(Bytes *out, uint32_t type, size_t size) {
    put_u32(out, type);
    put_u16(out, 0, size);
}

static void put_payload(Bytes *out, Compression compression, const char *data, size_t size) {
    size_t padding = compression == COMPRESSED2 ? -size % 8 : 0;
    if (compression == COMPRESSED) {
        put_header(out, 81, 8 + size);
    } else {
        put_header(out, 83, HEADER_SIZE + size + padding);
        put_u64(out, compression == COMPRESSED2 ? size : 0);
    }
    put_data(out, data, size);
    put_filler(out, 0, padding);
}

static void put_push(Bytes *out, const Writer *w, const GString *push) {
    bool wrapped = w->compression == COMPRESSED2_WRAPPED;
    size_t start = out->data->len, step = wrapped ? LARGEST_PAYLOAD : w->max_payload;
    for (size_t at = 0; at < push->len; at += step)
        put_payload(out, w->compression, push->str + at, MIN(step, push->len - at));
    size_t chain = out->data->len - start, padded = chain + -chain % 8;
    if (!wrapped || !chain)
        return;
    /* The first header stands for the whole chain, and is padded only if its size fits. */
    set_number(out, start + 6, 2, padded);
    set_number(out, start + 8, 8, chain - HEADER_SIZE);
    put_filler(out, 0, padded <= UINT16_MAX ? padded - chain : 0);
}

static void compress(ZSTD_CCtx *context, const char *data, size_t size, GString *push) {
    g_string_set_size(push, ZSTD_compressBound(size));
    ZSTD_inBuffer in = {.src = data, .size = size};
    ZSTD_outBuffer out = {.dst = push->str, .size = push->len};
    g_assert_cmpuint(ZSTD_compressStream2(context, &out, &in, ZSTD_e_flush), ==, 0);
    g_string_truncate(push, out.pos);
}

static bool is_kernel_record(const Writer *w, size_t offset) {
    return offset < w->records.data->len && get_number(&w->records, offset, 4) < 64;
}

void put_records(Bytes *out, const Writer *w) {
    if (w->compression == PLAIN) {
        put_bytes(out, &w->records);
        return;
    }
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    g_autoptr(GString) push = g_string_new(NULL);
    const char *records = w->records.data->str;
    size_t done = 0;
    for (guint i = 0; i < w->record_ends->len; i++) {
        size_t end = g_array_index(w->record_ends, size_t, i);
        if (!is_kernel_record(w, done)) {
            put_data(out, records + done, end - done);
            done = end;
        } else if (!is_kernel_record(w, end)) {
            compress(context, records + done, end - done, push);
            if (end == w->records.data->len)
                g_string_truncate(push, push->len - w->lost_tail);
            put_push(out, w, push);
            done = end;
        }
    }
    ZSTD_freeCCtx(context);
}
