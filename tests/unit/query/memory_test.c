/* Memory samples, grouped by where their data was. */
#include "tests/unit/support/decoding.h"

#define HIT(level) (PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level))

static void write_access(Writer *w, uint64_t address, uint64_t source, uint64_t latency,
                         uint64_t page_size) {
    write_sample(w, (SampleSpec){.ip = APP,
                                 .period = 10,
                                 .address = address,
                                 .data_source = source,
                                 .weight = BIT(32) | latency,
                                 .page_size = page_size});
}

static void write_accesses(Writer *w) {
    uint64_t fields = USUAL_FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
                      PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_PAGE_SIZE;
    writer_add_event(w, (EventSpec){.name = "mem-loads", .fields = fields});
    writer_start_app(w);
    write_access(w, 0x1000, HIT(L1), 1, 0);
    write_access(w, 0x103f, HIT(L2) | PERF_MEM_S(LVLNUM, L1), 2, 0); /* the number wins */
    write_access(w, 0x1040, HIT(LFB) | PERF_MEM_S(LVLNUM, NA), 4, 0);
    write_access(w, 0x234567, PERF_MEM_S(LVLNUM, RAM) | PERF_MEM_S(REMOTE, REMOTE), 8, BIT(21));
    write_access(w, 0, PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L3), 16, 0);
}

static void assert_top(const Writer *w, const char *by, const char *expected) {
    g_autoptr(Decoded) decoded = decode_writer(w);
    SingleProfile single = single_profile(decoded->profile, decoded->chunks);
    g_autoptr(Top) top = top_build(&single.selection, &(Query){0}, by, NULL);
    g_assert_true(top->coverage.has_memory);
    assert_text(rows_text(top), expected);
}

static void test_levels(Writer *w) {
    write_accesses(w);
    assert_top(w, "memory-level",
               "L1 2 20 20 3\nL3 miss 1 10 10 16\nLFB 1 10 10 4\nremote RAM 1 10 10 8\n");
}

static void test_cache_lines_have_the_recorded_size(Writer *w) {
    write_accesses(w);
    assert_top(w, "cache-line", "0x1000 2 20 20 3\n0x1040 1 10 10 4\n0x234540 1 10 10 8\n");
    put_u32(writer_feature(w, 34), 128);
    assert_top(w, "cache-line", "0x1000 3 30 30 7\n0x234500 1 10 10 8\n");
}

static void test_pages_have_the_recorded_size(Writer *w) {
    write_accesses(w);
    assert_top(w, "page", "0x1000 3 30 30 7\n0x200000 1 10 10 8\n");
}

static void test_functions_sum_their_latency(Writer *w) {
    write_accesses(w);
    assert_top(w, "function", "[app] 5 50 50 31\n");
}

static void test_empty_fields_make_no_memory_event(Writer *w) {
    uint64_t fields = USUAL_FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
    writer_add_event(w, (EventSpec){.name = "cpu-clock", .fields = fields});
    writer_add_event(w, (EventSpec){.name = "mem-stores", .fields = fields});
    writer_start_app(w);
    write_access(w, 0, PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA), 0, 0);
    w->event = 1;
    write_access(w, 0, PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVL, NA), 0, 0);
    g_autoptr(Decoded) decoded = decode_writer(w);
    g_assert_false(decoded->profile->events.at[0].has_memory);
    g_assert_true(decoded->profile->events.at[1].has_memory);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/memory/levels", test_levels);
    add_writer_test("/memory/cache-lines-have-the-recorded-size",
                    test_cache_lines_have_the_recorded_size);
    add_writer_test("/memory/pages-have-the-recorded-size", test_pages_have_the_recorded_size);
    add_writer_test("/memory/functions-sum-their-latency", test_functions_sum_their_latency);
    add_writer_test("/memory/empty-fields-make-no-memory-event",
                    test_empty_fields_make_no_memory_event);
    return g_test_run();
}
