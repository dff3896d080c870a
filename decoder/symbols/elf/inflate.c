#include "decoder/symbols/elf/inflate.h"

#include <libdeflate.h>
#include <zstd.h>

#include "decoder/base/async_task.h"
#include "decoder/base/pages.h"

#define MAX_INFLATED_SIZE UINT32_MAX

enum {
    MIN_PREFETCH_SIZE = 64 << 10,
    MAX_PREFETCHED_SIZE = 32 << 20, /* for all sections together */
};

typedef struct {
    AsyncTask task;
    Packed packed;
    uint8_t *plain;
} Inflation;

/* libdeflate, because zlib takes three times as long. */
static bool inflate_zlib(Cursor packed, uint8_t *out, size_t size) {
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    bool whole = state && libdeflate_zlib_decompress(state, packed.at, cursor_left(&packed), out,
                                                     size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return whole;
}

static bool inflate_at_once(const Packed *packed, uint8_t *out) {
    const Cursor *in = &packed->bytes;
    if (packed->method == PACKED_WITH_ZSTD)
        return ZSTD_decompress(out, packed->size, in->at, cursor_left(in)) == packed->size;
    return packed->method == PACKED_WITH_ZLIB && inflate_zlib(*in, out, packed->size);
}

static void run_inflation(void *context) {
    Inflation *self = context;
    uint64_t size = self->packed.size;
    self->plain = size <= MAX_INFLATED_SIZE ? with_huge_pages(g_try_malloc(size), size) : NULL;
    if (self->plain && !inflate_at_once(&self->packed, self->plain))
        g_clear_pointer(&self->plain, g_free);
}

static void inflation_free(gpointer data) {
    Inflation *self = data;
    async_task_cancel(&self->task);
    g_free(self->plain);
    g_free(self);
}

void inflater_clear(Inflater *inflater) {
    g_clear_pointer(&inflater->prefetched, g_hash_table_unref);
    inflater->prefetched_size = 0;
}

void inflater_prefetch(Inflater *inflater, const Packed *packed) {
    if (packed->size < MIN_PREFETCH_SIZE ||
        packed->size > MAX_PREFETCHED_SIZE - inflater->prefetched_size)
        return;
    if (!inflater->prefetched)
        inflater->prefetched = g_hash_table_new_full(NULL, NULL, NULL, inflation_free);
    inflater->prefetched_size += packed->size;
    Inflation *inflation = g_new(Inflation, 1);
    *inflation = (Inflation){async_task_make(run_inflation, inflation), *packed};
    g_hash_table_insert(inflater->prefetched, (gpointer)packed->bytes.at, inflation);
    async_task_submit(&inflation->task);
}

/* In a damaged file, different sections may start at the same offset. */
static bool is_same(const Packed *a, const Packed *b) {
    return a->method == b->method && a->bytes.end == b->bytes.end && a->size == b->size;
}

uint8_t *inflate_to_memory(Inflater *inflater, const Packed *packed) {
    Inflation *prefetched = inflater && inflater->prefetched
                                ? g_hash_table_lookup(inflater->prefetched, packed->bytes.at)
                                : NULL;
    if (!prefetched || !is_same(&prefetched->packed, packed)) {
        Inflation now = {.packed = *packed};
        run_inflation(&now);
        return now.plain;
    }
    async_task_finish(&prefetched->task);
    uint8_t *plain = g_steal_pointer(&prefetched->plain);
    g_hash_table_remove(inflater->prefetched, packed->bytes.at);
    return plain;
}
