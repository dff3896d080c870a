/* Stacks from dumps, walked through a program with known call-frame rules. */
#include <dwarf.h>

#include "tests/unit/support/decoding.h"
#include "tests/unit/support/program.h"

#define SP UINT64_C(0x7ffd00001000)
#define DUMP_FIELDS (USUAL_FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* Run-time addresses. Each function is 0x100 bytes long. */
enum {
    START = APP + 0x1000,
    MAIN = APP + 0x1100,
    WORK = APP + 0x1200,
    LEAF = APP + 0x1300,
    PLT = APP + 0x1400,
    SIGRETURN = APP + 0x1500,
    NO_RULES = APP + 0x1600,
    STUCK = APP + 0x1700,
};

#define AT(address) .offset = (address)-APP, .size = 0x100

static void offer_x86_64(TestFinder *files, bool big_endian) {
    enum {
        RBP = 6,
        RIP = 16
    };
    const FunctionSpec functions[] = {
        {.name = "_start", AT(START), .rules = WORDS(DW_CFA_undefined, RIP)},
        {.name = "main", AT(MAIN), .rules = WORDS(DW_CFA_def_cfa, RBP, 16, DW_CFA_offset | RBP, 2)},
        /* After four bytes it has pushed rbp and one more word. */
        {.name = "work",
         AT(WORK),
         .rules = WORDS(DW_CFA_advance_loc | 4, DW_CFA_def_cfa_offset, 24, DW_CFA_offset | RBP, 2)},
        {.name = "leaf", AT(LEAF), .rules = WORDS(DW_CFA_nop)},
        /* From byte 11 of each 16-byte stub, one more word is on the stack. */
        {.name = "stub",
         AT(PLT),
         .rules = WORDS(DW_CFA_def_cfa_expression, 11, DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15,
                        DW_OP_and, DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus)},
        /* The interrupted stack pointer and address are the two words on top of the stack. */
        {.name = "sigreturn",
         AT(SIGRETURN),
         .is_signal_frame = true,
         .rules = WORDS(DW_CFA_def_cfa_expression, 3, DW_OP_breg7, 0, DW_OP_deref,
                        DW_CFA_expression, RIP, 2, DW_OP_breg7, 8)},
        {.name = "no_rules", AT(NO_RULES)},
        {.name = "stuck",
         AT(STUCK),
         .rules = WORDS(DW_CFA_def_cfa_offset, 0, DW_CFA_offset | RIP, 0)},
        {0},
    };
    offer_program(files, (ProgramSpec){.functions = functions}, big_endian);
}

static void add_x86_event(Writer *w) {
    writer_add_event(
        w, (EventSpec){.name = "cycles", .fields = DUMP_FIELDS, .user_registers = 0xff0fff});
}

static void write_dump(Writer *w, uint64_t pc, uint64_t frame_pointer, SampleSpec sample) {
    writer_reset(w);
    add_x86_event(w);
    writer_start_program(w);
    uint64_t registers[20] = {[6] = frame_pointer, [7] = SP, [8] = pc};
    sample.ip = sample.ip ? sample.ip : pc;
    sample.registers = (Words){.at = registers, .count = G_N_ELEMENTS(registers)};
    write_sample(w, sample);
}

static void assert_walk(Writer *w, uint64_t pc, uint64_t frame_pointer, SampleSpec sample,
                        const char *expected) {
    g_auto(TestFinder) files = test_finder();
    offer_x86_64(&files, w->big_endian);
    write_dump(w, pc, frame_pointer, sample);
    assert_folded_with(w, &files.finder, expected);
}

/* leaf's return address; work's spare word, saved rbp and return address; main's frame. */
#define WHOLE_STACK WORDS(WORK + 0x10, 0xdead, SP + 40, MAIN + 0x10, 0xdead, 0, START + 0x10)

static void test_walk_restores_registers_up_to_the_root(Writer *w) {
    assert_walk(w, LEAF, 0xbad, (SampleSpec){.stack = WHOLE_STACK},
                "app;_start;main;work;leaf 1\n");
}

static void test_rule_depends_on_the_address(Writer *w) {
    assert_walk(w, WORK + 3, 0, (SampleSpec){.stack = WORDS(START + 1)}, "app;_start;work 1\n");
    assert_walk(w, WORK + 4, 0, (SampleSpec){.stack = WORDS(1, 2, START + 1)},
                "app;_start;work 1\n");
}

static void test_call_may_end_a_function(Writer *w) {
    assert_walk(w, LEAF, 0, (SampleSpec){.stack = WORDS(MAIN)}, "app;_start;leaf 1\n");
}

static void test_cut_dump_hangs_under_truncated(Writer *w) {
    assert_walk(w, LEAF, 0, (SampleSpec){.stack = WHOLE_STACK, .stale_words = 1},
                "app;[truncated];main;work;leaf 1\n");
    assert_walk(w, LEAF, 0, (SampleSpec){0}, "app;[truncated];leaf 1\n");
}

static void test_cut_stacks_are_blamed_on_the_dump_or_the_file(Writer *w) {
    g_auto(TestFinder) files = test_finder();
    offer_x86_64(&files, w->big_endian);
    write_dump(w, LEAF, 0, (SampleSpec){0});
    g_autoptr(Decoded) with_file = decode_writer_with(w, &files.finder);
    assert_warns(with_file, "cut-stacks", "100%");
    assert_warns(with_file, "cut-stacks", "--call-graph dwarf,");
    g_autoptr(Decoded) without = decode_writer(w);
    assert_warns(without, "cut-stacks", "the file app");
}

/* The finder's answer for a path without a build-id is the first file that it has. */
static void test_rules_of_a_disproved_build_leave_no_callers(Writer *w) {
    add_x86_event(w);
    writer_start_app(w);
    uint64_t registers[20] = {[7] = SP, [8] = LEAF};
    write_sample(w, (SampleSpec){.ip = KERNEL,
                                 .misc = PERF_RECORD_MISC_KERNEL,
                                 .chain = WORDS(PERF_CONTEXT_KERNEL, KERNEL),
                                 .registers = {.at = registers, .count = G_N_ELEMENTS(registers)},
                                 .stack = WHOLE_STACK});
    write_map(w, (MapSpec){.path = "/bin/app", .start = APP, .size = 0x10000, .inode = 2});
    writer_list_build_id(w, "/bin/app", PROGRAM_ID);

    g_auto(TestFinder) confirming = test_finder();
    offer_x86_64(&confirming, w->big_endian);
    assert_folded_with(w, &confirming.finder, "app;_start;main;work;leaf;[unknown] 1\n");

    g_auto(TestFinder) disproving = test_finder();
    const FunctionSpec older[] = {{.name = "older", AT(LEAF)}, {0}};
    offer_program(&disproving, (ProgramSpec){older, OTHER_ID}, w->big_endian);
    offer_x86_64(&disproving, w->big_endian);
    assert_folded_with(w, &disproving.finder, "app;[truncated];older;[unknown] 1\n");
}

static void test_plt_expression(Writer *w) {
    assert_walk(w, PLT + 10, 0, (SampleSpec){.stack = WORDS(START + 1)}, "app;_start;stub 1\n");
    assert_walk(w, PLT + 11, 0, (SampleSpec){.stack = WORDS(7, START + 1)}, "app;_start;stub 1\n");
}

static void test_interrupted_address_is_exact(Writer *w) {
    assert_walk(w, LEAF, 0,
                (SampleSpec){.stack = WORDS(SIGRETURN + 1, SP + 32, WORK, 0xdead, START + 1)},
                "app;_start;work;sigreturn;leaf 1\n");
}

static void test_frame_pointer_bridges_code_without_rules(Writer *w) {
    assert_walk(w, NO_RULES, SP + 8, (SampleSpec){.stack = WORDS(0xdead, 0, START + 1)},
                "app;_start;no_rules 1\n");
    assert_walk(w, NO_RULES, SP + 8, (SampleSpec){.stack = WORDS(0xdead, 0, 0x1234)},
                "app;[truncated];no_rules 1\n");
}

static void test_walk_that_makes_no_progress_stops(Writer *w) {
    assert_walk(w, STUCK + 1, 0, (SampleSpec){.stack = WORDS(STUCK + 1)},
                "app;[truncated];stuck 1\n");
}

static void test_kernel_frames_go_leafward(Writer *w) {
    SampleSpec sample = {.ip = KERNEL,
                         .misc = PERF_RECORD_MISC_KERNEL,
                         .chain = WORDS(PERF_CONTEXT_KERNEL, KERNEL, KERNEL + 9),
                         .stack = WORDS(START + 1)};
    assert_walk(w, LEAF, 0, sample, "app;_start;leaf;[unknown];[unknown] 1\n");
}

static void test_32_bit_task_has_4_byte_words(Writer *w) {
    add_x86_event(w);
    writer_start_app(w);
    uint64_t registers[20] = {[6] = 0xff000000, [7] = 0xff000000, [8] = APP + 0x10};
    write_sample(w, (SampleSpec){.abi = PERF_SAMPLE_REGS_ABI_32,
                                 .registers = {.at = registers, .count = G_N_ELEMENTS(registers)},
                                 .stack = WORDS(0xff000008, APP + 0x21, 0xff000100, APP + 0x31)});
    assert_folded(w, "app;[truncated];app+30;app+20;app+10 1\n");
}

static void test_aarch64_return_addresses_lose_their_signature(Writer *w) {
    const uint64_t signature = UINT64_C(0x35) << 48;
    const FunctionSpec functions[] = {
        {.name = "_start", AT(START), .rules = WORDS(DW_CFA_undefined, 30)},
        {.name = "main",
         AT(MAIN),
         .rules = WORDS(DW_CFA_def_cfa_offset, 16, DW_CFA_offset | 30, 1)},
        {.name = "leaf", AT(LEAF), .rules = WORDS(DW_CFA_nop)},
        {0},
    };
    g_auto(TestFinder) files = test_finder();
    offer_program(&files, (ProgramSpec){.functions = functions, .machine = EM_AARCH64},
                  w->big_endian);
    writer_add_event(
        w, (EventSpec){.name = "cycles", .fields = DUMP_FIELDS, .user_registers = BIT(33) - 1});
    writer_start_program(w);
    uint64_t registers[33] = {[30] = signature | (MAIN + 4), [31] = SP, [32] = LEAF};
    write_sample(w, (SampleSpec){.registers = {.at = registers, .count = G_N_ELEMENTS(registers)},
                                 .stack = WORDS(0, signature | (START + 4))});
    assert_folded_with(w, &files.finder, "app;_start;main;leaf 1\n");
}

static void test_random_dump_keeps_its_leaf(Writer *w) {
    g_auto(TestFinder) files = test_finder();
    offer_x86_64(&files, w->big_endian);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 40; round++) {
        uint64_t stack[24];
        for (size_t i = 0; i < G_N_ELEMENTS(stack); i++)
            stack[i] = random_below(random, 3) ? START + random_below(random, 0x900)
                                               : SP + UINT64_C(8) * random_below(random, 26);
        write_dump(w, LEAF, SP + 16,
                   (SampleSpec){.stack = {.at = stack, .count = G_N_ELEMENTS(stack)}});
        g_autoptr(Decoded) decoded = decode_writer_with(w, &files.finder);
        g_autofree char *text = folded_text(decoded->profile, NULL);
        g_assert_true(g_str_has_suffix(text, ";leaf 1\n"));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/unwind/walk-restores-registers-up-to-the-root",
                    test_walk_restores_registers_up_to_the_root);
    add_writer_test("/unwind/rule-depends-on-the-address", test_rule_depends_on_the_address);
    add_writer_test("/unwind/call-may-end-a-function", test_call_may_end_a_function);
    add_writer_test("/unwind/cut-dump-hangs-under-truncated", test_cut_dump_hangs_under_truncated);
    add_writer_test("/unwind/cut-stacks-are-blamed-on-the-dump-or-the-file",
                    test_cut_stacks_are_blamed_on_the_dump_or_the_file);
    add_writer_test("/unwind/rules-of-a-disproved-build-leave-no-callers",
                    test_rules_of_a_disproved_build_leave_no_callers);
    add_writer_test("/unwind/plt-expression", test_plt_expression);
    add_writer_test("/unwind/interrupted-address-is-exact", test_interrupted_address_is_exact);
    add_writer_test("/unwind/frame-pointer-bridges-code-without-rules",
                    test_frame_pointer_bridges_code_without_rules);
    add_writer_test("/unwind/walk-that-makes-no-progress-stops",
                    test_walk_that_makes_no_progress_stops);
    add_writer_test("/unwind/kernel-frames-go-leafward", test_kernel_frames_go_leafward);
    add_writer_test("/unwind/32-bit-task-has-4-byte-words", test_32_bit_task_has_4_byte_words);
    add_writer_test("/unwind/aarch64-return-addresses-lose-their-signature",
                    test_aarch64_return_addresses_lose_their_signature);
    add_writer_test("/unwind/random-dump-keeps-its-leaf", test_random_dump_keeps_its_leaf);
    return g_test_run();
}
