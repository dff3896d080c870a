#include "decoder/symbols/elf/inflate.h"

#include <libdeflate.h>
#include <zstd.h>

#include "decoder/base/async_task.h"
#include "decoder/base/pages.h"

#define MAX_INFLATED_SIZE UINT32_MAX

enum {
    SMALLEST_TO_EXPECT = 64 << 10,
    MAX_EXPECTED_SIZE = 32 << 20, /* in all */
};

typedef struct {
    AsyncTask errand;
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
    async_task_withdraw(&self->errand);
    g_free(self->plain);
    g_free(self);
}

void inflater_clear(Inflater *inflater) {
    g_clear_pointer(&inflater->expected, g_hash_table_unref);
    inflater->expected_size = 0;
}

void inflater_expect(Inflater *inflater, const Packed *packed) {
    if (packed->size < SMALLEST_TO_EXPECT ||
        packed->size > MAX_EXPECTED_SIZE - inflater->expected_size)
        return;
    if (!inflater->expected)
        inflater->expected = g_hash_table_new_full(NULL, NULL, NULL, inflation_free);
    inflater->expected_size += packed->size;
    Inflation *inflation = g_new(Inflation, 1);
    *inflation = (Inflation){{run_inflation, inflation}, *packed};
    g_hash_table_insert(inflater->expected, (gpointer)packed->bytes.at, inflation);
    async_task_offer(&inflation->errand);
}

/* A damaged file's sections may start at one place. */
static bool is_same(const Packed *a, const Packed *b) {
    return a->method == b->method && a->bytes.end == b->bytes.end && a->size == b->size;
}

uint8_t *inflate_to_memory(Inflater *inflater, const Packed *packed) {
    Inflation *expected = inflater && inflater->expected
                              ? g_hash_table_lookup(inflater->expected, packed->bytes.at)
                              : NULL;
    if (!expected || !is_same(&expected->packed, packed)) {
        Inflation now = {.packed = *packed};
        run_inflation(&now);
        return now.plain;
    }
    async_task_finish(&expected->errand);
    uint8_t *plain = g_steal_pointer(&expected->plain);
    g_hash_table_remove(inflater->expected, packed->bytes.at);
    return plain;
}
