/* A section inflates to the same bytes whether or not it was prefetched. */
#include "decoder/symbols/elf/inflate.h"

#include <zlib.h>

#include "decoder/base/async_task.h"

enum {
    PLAIN_SIZE = 1 << 20
};

static uint8_t plain[PLAIN_SIZE];

/* The caller frees the start of its bytes. */
static Packed packed_plain(void) {
    for (size_t i = 0; i < PLAIN_SIZE; i++)
        plain[i] = (uint8_t)(i * i >> 11);
    uLongf size = compressBound(PLAIN_SIZE);
    uint8_t *bytes = g_malloc(size);
    g_assert_cmpint(compress(bytes, &size, plain, PLAIN_SIZE), ==, Z_OK);
    return (Packed){PACKED_WITH_ZLIB, cursor_over(bytes, size, false), PLAIN_SIZE};
}

static void assert_inflates(Inflater *inflater, const Packed *packed) {
    g_autofree uint8_t *got = inflate_to_memory(inflater, packed);
    g_assert_cmpmem(got, PLAIN_SIZE, plain, PLAIN_SIZE);
}

static void test_prefetched_section_can_be_read_twice(void) {
    Packed packed = packed_plain();
    Inflater inflater = {0};
    inflater_prefetch(&inflater, &packed);
    assert_inflates(&inflater, &packed);
    assert_inflates(&inflater, &packed);
    assert_inflates(NULL, &packed);
    inflater_clear(&inflater);
    g_free((void *)packed.bytes.at);
}

static void test_other_section_at_the_same_place_is_not_taken_for_it(void) {
    Packed packed = packed_plain(), longer = packed;
    longer.size++;
    Inflater inflater = {0};
    inflater_prefetch(&inflater, &packed);
    g_assert_null(inflate_to_memory(&inflater, &longer));
    assert_inflates(&inflater, &packed);
    inflater_clear(&inflater);
    g_free((void *)packed.bytes.at);
}

static void test_prefetching_holds_bounded_memory(void) {
    Packed packed = packed_plain();
    Inflater inflater = {0};
    for (int i = 0; i < 40; i++, packed.size *= 2)
        inflater_prefetch(&inflater, &packed);
    g_assert_cmpuint(inflater.prefetched_size, >=, PLAIN_SIZE);
    g_assert_cmpuint(inflater.prefetched_size, <=, 32 << 20);
    inflater_clear(&inflater);
    g_free((void *)packed.bytes.at); /* a sanitizer would see a thread that still read it */
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    async_tasks_start_threads(2);
    g_test_add_func("/inflate/prefetched-section-can-be-read-twice",
                    test_prefetched_section_can_be_read_twice);
    g_test_add_func("/inflate/other-section-at-the-same-place-is-not-taken-for-it",
                    test_other_section_at_the_same_place_is_not_taken_for_it);
    g_test_add_func("/inflate/prefetching-holds-bounded-memory",
                    test_prefetching_holds_bounded_memory);
    return g_test_run();
}
