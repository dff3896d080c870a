/* On aarch64 and ppc64, a leaf without a frame has its caller only in the link register. */
#include <dwarf.h>

#include "tests/unit/support/decoding.h"
#include "tests/unit/support/program.h"

enum {
    MAIN = APP + 0x1100,
    WORK = APP + 0x1200,
    LEAF = APP + 0x1300,
    NO_RULES = APP + 0x1400,
};

static void assert_stack(Writer *w, uint64_t link, Words chain, const char *expected) {
    const FunctionSpec functions[] = {
        {.name = "main", .offset = MAIN - APP, .size = 0x100},
        {.name = "work",
         .offset = WORK - APP,
         .size = 0x100,
         .rules = WORDS(DW_CFA_def_cfa_offset, 16, DW_CFA_offset | 30, 1)},
        {.name = "leaf", .offset = LEAF - APP, .size = 0x100, .rules = WORDS(DW_CFA_nop)},
        {.name = "no_rules", .offset = NO_RULES - APP, .size = 0x100},
        {0},
    };
    g_auto(TestFinder) files = test_finder();
    offer_program(&files, (ProgramSpec){.functions = functions, .machine = EM_AARCH64},
                  w->big_endian);
    writer_reset(w);
    put_counted_text(writer_feature(w, 6), "aarch64");
    writer_add_event(w, (EventSpec){.name = "cycles",
                                    .fields = USUAL_FIELDS | PERF_SAMPLE_REGS_USER,
                                    .user_registers = BIT(30)});
    writer_start_program(w);
    write_sample(w, (SampleSpec){.ip = chain.at[1], .chain = chain, .registers = WORDS(link)});
    assert_folded_with(w, &files.finder, expected);
}

static void test_missing_caller_is_inserted(Writer *w) {
    assert_stack(w, UINT64_C(0x35) << 48 | (WORK + 4), WORDS(PERF_CONTEXT_USER, LEAF, MAIN + 4),
                 "app;main;work;leaf 1\n");
}

static void test_caller_is_not_doubled(Writer *w) {
    assert_stack(w, WORK + 4, WORDS(PERF_CONTEXT_USER, LEAF, WORK + 4, MAIN + 4),
                 "app;main;work;leaf 1\n");
}

static void test_stale_register_is_left_out(Writer *w) {
    assert_stack(w, WORK + 8, WORDS(PERF_CONTEXT_USER, WORK + 0x20, MAIN + 4), "app;main;work 1\n");
    assert_stack(w, WORK + 8, WORDS(PERF_CONTEXT_USER, NO_RULES, MAIN + 4),
                 "app;main;no_rules 1\n");
}

static void test_ppc64_drops_whichever_entry_is_stale(Writer *w) {
    /* After four bytes it has a frame, and after eight it has saved the link register. */
    const FunctionSpec functions[] = {
        {.name = "main", .offset = MAIN - APP, .size = 0x100},
        {.name = "work", .offset = WORK - APP, .size = 0x100},
        {.name = "leaf",
         .offset = LEAF - APP,
         .size = 0x100,
         .rules = WORDS(DW_CFA_advance_loc | 4, DW_CFA_def_cfa_offset, 32, DW_CFA_advance_loc | 4,
                        DW_CFA_offset_extended, 65, 1)},
        {0},
    };
    g_auto(TestFinder) files = test_finder();
    offer_program(&files, (ProgramSpec){.functions = functions, .machine = EM_PPC64},
                  w->big_endian);
    put_counted_text(writer_feature(w, 6), "ppc64");
    writer_start_program(w);
    write_map(w, (MapSpec){.path = "/lib64/ld64.so.2", .start = 0x900000, .size = 0x1000});
    write_sample(w, (SampleSpec){.chain = WORDS(PERF_CONTEXT_USER, LEAF, WORK + 4, MAIN + 4)});
    write_sample(
        w, (SampleSpec){.chain = WORDS(PERF_CONTEXT_USER, LEAF + 4, WORK + 4, 0xbad, MAIN + 4)});
    write_sample(
        w, (SampleSpec){.chain = WORDS(PERF_CONTEXT_USER, LEAF + 8, 0xbad, WORK + 4, MAIN + 4)});
    assert_folded_with(w, &files.finder, "app;main;work;leaf 3\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/link-register/missing-caller-is-inserted", test_missing_caller_is_inserted);
    add_writer_test("/link-register/caller-is-not-doubled", test_caller_is_not_doubled);
    add_writer_test("/link-register/stale-register-is-left-out", test_stale_register_is_left_out);
    add_writer_test("/link-register/ppc64-drops-whichever-entry-is-stale",
                    test_ppc64_drops_whichever_entry_is_stale);
    return g_test_run();
}
