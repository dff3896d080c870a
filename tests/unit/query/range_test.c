/* A query for a time range reads only the chunks that reach into it. */
#include "server/query/top.h"
#include "tests/unit/support/model.h"

enum {
    FIRST_TIME = 1000,
    NO_SUCH_TALLY = 99
};

static GBytes *chunk_of_one(uint32_t tally, uint64_t since_first) {
    uint64_t time = FIRST_TIME + since_first, weight = 5;
    ChunkColumns chunk = {
        1, {time, time}, &tally, .column = {[COLUMN_TIME] = &time, [COLUMN_WEIGHT] = &weight}};
    g_autoptr(GString) scratch = g_string_new(NULL);
    return sample_chunk_pack(&chunk, scratch);
}

/* The chunks at 10 and 30 are damaged, so reading either fails the query, which gives -1. */
static int64_t weight_in(uint64_t start, uint64_t end) {
    g_autoptr(Profile) profile = profile_of("cycles", "app;main 5");
    profile->first_time = FIRST_TIME;
    g_autoptr(GPtrArray) chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(chunks, chunk_of_one(NO_SUCH_TALLY, 10));
    g_ptr_array_add(chunks, chunk_of_one(0, 20));
    g_ptr_array_add(chunks, chunk_of_one(NO_SUCH_TALLY, 30));
    SingleProfile single = single_profile(profile, chunks);
    Query query = {.samples = {.has_range = true, .start = start, .end = end}};
    g_autoptr(Top) top = top_build(&single.selection, &query, "name", NULL);
    return top ? (int64_t)top->coverage.weight : -1;
}

static void test_chunks_outside_are_skipped(void) {
    g_assert_cmpint(weight_in(11, 30), ==, 5);
    g_assert_cmpint(weight_in(20, 21), ==, 5);
    g_assert_cmpint(weight_in(11, 20), ==, 0);
    g_assert_cmpint(weight_in(10, 30), ==, -1);
    g_assert_cmpint(weight_in(11, OPEN_END), ==, -1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/range/chunks-outside-are-skipped", test_chunks_outside_are_skipped);
    return g_test_run();
}
