/* jemalloc's heap profiles. Scaled values were worked out from 1 / (1 - exp(-size / rate)). */
#include "tests/unit/support/foreign.h"

#define MAPS                                                                                       \
    "\nMAPPED_LIBRARIES:\n"                                                                        \
    "00400000-00401000 r--p 00000000 fe:00 11   /opt/my app\n"                                     \
    "00401000-00402000 r-xp 00001000 fe:00 11   /opt/my app\n"                                     \
    "7f000000-7f009000 r-xp 00002000 fe:00 12   /lib/libjemalloc.so.2\n"                           \
    "7f100000-7f200000 rw-p 00000000 00:00 0 \n"                                                   \
    "7ff00000-7ff21000 rw-p 00000000 00:00 0    [stack]\n"
#define FRAME "[my app]@/opt/my app"
#define ONE_STACK "heap_v2/0\n@ 0x401010\n  t*: 2: 64 [0: 0]\n"
#define ONE_STACK_READ                                                                             \
    "jemalloc\ninuse_objects/count ;" FRAME " 2 2\ninuse_space/bytes ;" FRAME " 2 64\n"

static void test_scaled_without_allocator_frames(void) {
    assert_reads_however_saved("heap_v2/1000\n"
                               "  t*: 10: 10000 [30: 15000]\n"
                               "  t3: 10: 10000 [30: 15000] pool 1\n"
                               "@ 0x7f000100 0x7f000200 0x401010 0x401020\n"
                               "  t*: 10: 10000 [30: 15000]\n"
                               "  t3: 10: 10000 [30: 15000]\n" MAPS,
                               "jemalloc\n"
                               "alloc_objects/count pool 1;" FRAME ";" FRAME " 30 76\n"
                               "alloc_space/bytes pool 1;" FRAME ";" FRAME " 30 38122\n"
                               "inuse_objects/count pool 1;" FRAME ";" FRAME " 10 16\n"
                               "inuse_space/bytes pool 1;" FRAME ";" FRAME " 10 15820\n");
}

/* Scaled by themselves the threads have 1051 and 3426 bytes, and together 4160. */
static void test_threads_share_the_stack_total(void) {
    assert_reads("heap_v2/1000\n  t0: 0: 0 [0: 0] a\n  t1: 0: 0 [0: 0] b\n@ 0x401010\n"
                 "  t*: 2: 3400 [0: 0]\n  t0: 1: 100 [0: 0]\n  t1: 1: 3300 [0: 0]\n" MAPS,
                 "jemalloc\ninuse_objects/count a;" FRAME " 1 2\n"
                 "inuse_space/bytes a;" FRAME " 1 976\ninuse_space/bytes b;" FRAME " 1 3184\n");
}

static void test_rounding_keeps_the_total(void) {
    g_autoptr(GString) data = g_string_new("heap_v2/1000\n");
    for (unsigned i = 0; i < 100; i++)
        g_string_append_printf(data, "@ 0x%x\n  t*: 1: 1500 [0: 0]\n", 0x401100 + i);
    g_autoptr(Decoded) decoded = decode_bytes(g_string_append(data, MAPS), (DecodeOptions){0});
    assert_text(events_text(decoded->profile), "inuse_objects 100 129\ninuse_space 100 193083\n");
}

static void test_addresses_become_return_offsets(void) {
    g_autoptr(GString) data = g_string_new(ONE_STACK MAPS);
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    const Location *leaf = profile_leaf(decoded->profile, decoded->profile->tallies.at[0].stack);
    g_assert_cmphex(leaf->address, ==, 0x1010);
    g_assert_true(leaf->is_return_address);
}

static void test_damaged_stack_gives_its_counts_to_no_other(void) {
    assert_reads(ONE_STACK "@ 0x40zz\n  t*: 5: 500 [0: 0]\n" MAPS,
                 ONE_STACK_READ "skipped 2 from 4\n");
    assert_reads(ONE_STACK "# 0x401020\n  t*: 5: 500 [0: 0]\n" MAPS,
                 ONE_STACK_READ "skipped 2 from 4\n");
}

static void test_cut_files(void) {
    assert_text_refused(ONE_STACK, ERROR_MALFORMED, "before MAPPED_LIBRARIES");
    g_autoptr(GString) data = g_string_new(ONE_STACK "MAPPED_LIBRARIES:\n");
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    assert_warns(decoded, "truncated", "cut short at line 4");
}

static void test_deep_stack_keeps_its_leaf(void) {
    g_autoptr(GString) data = g_string_new("heap_v2/0\n@");
    for (unsigned i = 0; i < MAX_STACK_DEPTH + 10; i++)
        g_string_append(data, i ? " 0x401020" : " 0x401010");
    g_string_append(data, "\n  t*: 1: 8 [0: 0]\n" MAPS);
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    assert_warns(decoded, "deep-stacks", "100%");
    const Location *leaf = profile_leaf(decoded->profile, decoded->profile->tallies.at[0].stack);
    g_assert_cmphex(leaf->address, ==, 0x1010);
}

static void test_refusals(void) {
    assert_text_refused("heap_v2/1\n  t*: 0: 0 [0: 0]\n" MAPS, ERROR_NO_SAMPLES, "lg_prof_sample");
    assert_text_refused(ONE_STACK MAPS ONE_STACK MAPS, ERROR_MALFORMED, "starts at line 11");
    assert_text_refused("heap_v2/1\n@ 0x401010\n  t*: 1: 18446744073709551615 [0: 0]\n" MAPS,
                        ERROR_MALFORMED, "2^63");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/jemalloc/scaled-without-allocator-frames",
                    test_scaled_without_allocator_frames);
    g_test_add_func("/jemalloc/threads-share-the-stack-total", test_threads_share_the_stack_total);
    g_test_add_func("/jemalloc/rounding-keeps-the-total", test_rounding_keeps_the_total);
    g_test_add_func("/jemalloc/addresses-become-return-offsets",
                    test_addresses_become_return_offsets);
    g_test_add_func("/jemalloc/damaged-stack-gives-its-counts-to-no-other",
                    test_damaged_stack_gives_its_counts_to_no_other);
    g_test_add_func("/jemalloc/cut-files", test_cut_files);
    g_test_add_func("/jemalloc/deep-stack-keeps-its-leaf", test_deep_stack_keeps_its_leaf);
    g_test_add_func("/jemalloc/refusals", test_refusals);
    return g_test_run();
}
