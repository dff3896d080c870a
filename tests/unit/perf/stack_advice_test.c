/* The fix for cut or flat stacks follows their cause, and is never what the recording already did.
 */
#include <dwarf.h>

#include "tests/unit/support/decoding.h"
#include "tests/unit/support/program.h"

#define SP UINT64_C(0x7ffd00001000)
#define DUMP_FIELDS (USUAL_FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

enum {
    HUGE_FRAME = APP + 0x1000,
    NO_RULES = APP + 0x1100,
    STUCK = APP + 0x1200,
    START = APP + 0x1300,
    JIT = 0x900000,
    UNMAPPED = 0xa00000,
};

static void start(Writer *w, EventSpec event) {
    writer_reset(w);
    event.name = "cycles";
    writer_add_event(w, event);
    writer_start_program(w);
    write_map(w, (MapSpec){.path = "//anon", .start = JIT, .size = 0x1000});
}

static void start_dumps(Writer *w) {
    start(w, (EventSpec){.fields = DUMP_FIELDS, .user_registers = 0xff0fff});
}

/* The frame pointer holds something else. */
static void write_dump(Writer *w, uint64_t pc, size_t size, size_t stale_words) {
    static const uint64_t zeros[8192];
    uint64_t registers[20] = {[6] = 0x1234, [7] = SP, [8] = pc};
    write_sample(w, (SampleSpec){pc, .registers = {registers, 20}, .stack = {zeros, size / 8},
                                 .stale_words = stale_words});
}

static void load_jvm(Writer *w) {
    write_map(w, (MapSpec){.path = "/jdk/lib/server/libjvm.so", .start = 0x800000, .size = 0x1000});
    write_hit(w, 0x800000);
}

static void assert_advice(const Writer *w, const char *code, const char *part, const char *absent) {
    const FunctionSpec functions[] = {
        {"huge_frame", 0x1000, 0x100, WORDS(DW_CFA_def_cfa_offset, 0x80, 0x80, 8 /* 128 KiB */)},
        {"no_rules", 0x1100, 0x100},
        {"stuck", 0x1200, 0x100, WORDS(DW_CFA_def_cfa, 6, 16)},
        {"_start", 0x1300, 0x100, WORDS(DW_CFA_undefined, 16)},
        {0},
    };
    g_auto(TestFinder) files = test_finder();
    offer_program(&files, (ProgramSpec){.functions = functions}, w->big_endian);
    g_autoptr(Decoded) decoded = decode_writer_with(w, &files.finder);
    assert_warns(decoded, code, part);
    g_autofree char *text = warning_text(decoded->profile, code);
    g_assert_null(strstr(text, absent));
    for (uint32_t i = 0; i < decoded->profile->locations.count; i++) {
        const Location *location = &decoded->profile->locations.at[i];
        g_assert_true(location->module != NO_MODULE || location->address == 0);
    }
}

static void test_short_dump_gets_the_next_size(Writer *w) {
    static const struct {
        size_t size;
        const char *fix;
    } cases[] = {{1024, "dwarf,8192`"},
                 {8192, "dwarf,16384`"},
                 {20000, "dwarf,32768`"},
                 {32768, "dwarf,65528`"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        start_dumps(w);
        write_dump(w, HUGE_FRAME, cases[i].size, 0);
        assert_advice(w, "cut-stacks", cases[i].fix, "frame-pointer");
    }
}

static void test_no_larger_dump_is_advised_where_none_helps(Writer *w) {
    start_dumps(w);
    write_dump(w, HUGE_FRAME, 65200, 0); /* what the kernel makes of 65528 */
    assert_advice(w, "cut-stacks", "-fno-omit-frame-pointer", "dwarf,");
    assert_advice(w, "cut-stacks", "--call-graph lbr", "dwarf,");
    start_dumps(w);
    write_dump(w, HUGE_FRAME, 8192, 512);
    assert_advice(w, "cut-stacks", "a page that was not in memory", "dwarf,");
}

static void test_code_is_blamed_for_its_own_cuts(Writer *w) {
    static const struct {
        uint64_t pc;
        const char *part;
    } cases[] = {{NO_RULES, "build app with -fasynchronous-unwind-tables"},
                 {STUCK, "the unwind rules of app lead to no caller"},
                 {JIT, "have the runtime keep frame pointers"},
                 {UNMAPPED, "outside every recorded mapping"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        start_dumps(w);
        write_dump(w, cases[i].pc, 64, 0);
        assert_advice(w, "cut-stacks", cases[i].part, "dwarf,");
    }
}

static void test_commonest_cause_wins(Writer *w) {
    start_dumps(w);
    write_dump(w, HUGE_FRAME, 64, 0);
    write_dump(w, START, 64, 0);
    write_dump(w, NO_RULES, 64, 0);
    write_dump(w, NO_RULES, 64, 0);
    assert_advice(
        w, "cut-stacks",
        "75% of samples have a stack that stops short of its root, 50% because code in app",
        "dwarf,");
}

static void test_jvm_is_told_to_keep_frame_pointers(Writer *w) {
    start_dumps(w);
    load_jvm(w);
    write_dump(w, JIT, 64, 0);
    assert_advice(w, "cut-stacks", "-XX:+PreserveFramePointer, and record with -g", "dwarf");
    start(w, (EventSpec){0});
    load_jvm(w);
    write_hit(w, JIT);
    write_hit(w, JIT);
    assert_advice(w, "no-call-stacks", "-XX:+PreserveFramePointer", "dwarf");
}

static void test_flat_stacks_get_another_way_to_record(Writer *w) {
    start_dumps(w);
    write_dump(w, START, 64, 0);
    assert_advice(w, "no-call-stacks", "record with -g", "--call-graph dwarf");
    start(w, (EventSpec){.fields = USUAL_FIELDS | PERF_SAMPLE_BRANCH_STACK,
                         .branch_type = PERF_SAMPLE_BRANCH_CALL_STACK,
                         .flags = BIT(22)});
    write_hit(w, START);
    assert_advice(w, "no-call-stacks", "an empty LBR call stack", "--kernel-callchains");
    start(w, (EventSpec){0});
    put_counted_text(writer_feature(w, 6), "s390x");
    write_hit(w, START);
    assert_advice(w, "no-call-stacks", "--call-graph dwarf", "frame-pointer");
}

static void test_full_chains_get_a_higher_limit(Writer *w) {
    static const struct {
        uint16_t limit;
        const char *fix, *absent;
    } cases[] = {{20, "record without max-stack=20", "sysctl"},
                 {127, "perf_event_max_stack=1024", "max-stack"},
                 {1024, "perf_event_max_stack=2048` and as high a max-stack", "1024"}};
    static uint64_t chain[1025] = {PERF_CONTEXT_USER};
    for (size_t i = 1; i < G_N_ELEMENTS(chain); i++)
        chain[i] = START + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        start(w, (EventSpec){.max_stack = cases[i].limit});
        write_sample(w, (SampleSpec){.chain = {chain, cases[i].limit + 1U}});
        assert_advice(w, "cut-stacks", cases[i].fix, cases[i].absent);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/stack-advice/short-dump-gets-the-next-size",
                    test_short_dump_gets_the_next_size);
    add_writer_test("/stack-advice/no-larger-dump-where-none-helps",
                    test_no_larger_dump_is_advised_where_none_helps);
    add_writer_test("/stack-advice/code-is-blamed-for-its-own-cuts",
                    test_code_is_blamed_for_its_own_cuts);
    add_writer_test("/stack-advice/commonest-cause-wins", test_commonest_cause_wins);
    add_writer_test("/stack-advice/jvm-is-told-to-keep-frame-pointers",
                    test_jvm_is_told_to_keep_frame_pointers);
    add_writer_test("/stack-advice/flat-stacks-get-another-way-to-record",
                    test_flat_stacks_get_another_way_to_record);
    add_writer_test("/stack-advice/full-chains-get-a-higher-limit",
                    test_full_chains_get_a_higher_limit);
    return g_test_run();
}
