/* Precise events, whose stack is taken some instructions after their address. There is no code to
 * read here; tests/api/single-step.test.js has the cases that need it. */
#include "tests/unit/support/decoding.h"
#include "tests/unit/support/program.h"

#define CONTEXT_DEFERRED ((uint64_t)-640)
#define IN_USER PERF_CONTEXT_USER
#define IN_KERNEL PERF_CONTEXT_KERNEL
#define ENTRY (KERNEL + 0x10)
#define COPY (KERNEL + 0x110)

enum {
    MAIN = APP + 0x1010,
    WORK = APP + 0x1110,
    LEAF = APP + 0x1210,
    OTHER = APP + 0x1310,
};

static void start(Writer *w, EventSpec event) {
    writer_reset(w);
    event.name = "cycles";
    writer_add_event(w, event);
    writer_start_program(w);
    write_ksymbol(w, "entry", KERNEL, 0x100, false);
    write_ksymbol(w, "copy", KERNEL + 0x100, 0x100, false);
}

static void assert_stacks(const Writer *w, const char *expected) {
    static const FunctionSpec functions[] = {{"main", 0x1000, 0x100},
                                             {"work", 0x1100, 0x100},
                                             {"leaf", 0x1200, 0x100},
                                             {"other", 0x1300, 0x100},
                                             {0}};
    g_auto(TestFinder) files = test_finder();
    offer_program(&files, (ProgramSpec){.functions = functions}, w->big_endian);
    g_autofree char *line = g_strdup_printf("app;%s 1\n", expected);
    assert_folded_with(w, &files.finder, line);
}

static void assert_chain(Writer *w, uint64_t ip, Words chain, const char *expected) {
    start(w, (EventSpec){.precision = 2});
    write_sample(w, (SampleSpec){ip, ip >= KERNEL ? PERF_RECORD_MISC_KERNEL : 0, .chain = chain});
    assert_stacks(w, expected);
}

static void test_leaf_is_the_exact_address(Writer *w) {
    writer_add_event(w, (EventSpec){.name = "cycles", .precision = 1});
    writer_start_app(w);
    write_sample(w, (SampleSpec){APP + 0x0e, .chain = WORDS(IN_USER, APP + 0x10, APP + 0x21)});
    assert_folded(w, "app;app+20;app+e 1\n");
}

/* AMD's ibs_op event is not opened as precise. */
static void test_sample_may_say_that_it_is_exact(Writer *w) {
    start(w, (EventSpec){0});
    write_sample(w, (SampleSpec){WORK, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP,
                                 .chain = WORDS(IN_USER, LEAF, WORK + 8, MAIN)});
    assert_stacks(w, "main;work");
}

static void test_calls_during_the_skid_are_dropped(Writer *w) {
    assert_chain(w, WORK, WORDS(IN_USER, OTHER, LEAF, WORK + 8, MAIN), "main;work");
    assert_chain(w, ENTRY, WORDS(IN_KERNEL, COPY, ENTRY + 8, IN_USER, MAIN), "main;entry");
}

static void test_unproven_caller_is_marked(Writer *w) {
    assert_chain(w, LEAF, WORDS(IN_USER, OTHER, WORK, MAIN), "main;work;[skid];leaf");
    assert_chain(w, COPY, WORDS(IN_KERNEL, ENTRY, IN_USER, MAIN), "main;[skid];copy");
    assert_chain(w, LEAF, WORDS(IN_USER, OTHER), "leaf");
}

static void test_skid_may_cross_the_kernels_boundary(Writer *w) {
    assert_chain(w, WORK, WORDS(IN_KERNEL, COPY, ENTRY, IN_USER, WORK + 2, MAIN), "main;work");
    assert_chain(w, WORK, WORDS(IN_KERNEL, COPY, ENTRY), "work");
    assert_chain(w, ENTRY, WORDS(IN_USER, WORK, MAIN), "main;work;entry");
}

static void test_guests_sample_is_not_the_hosts(Writer *w) {
    start(w, (EventSpec){.precision = 2});
    write_sample(w, (SampleSpec){COPY, PERF_RECORD_MISC_GUEST_KERNEL,
                                 .chain = WORDS(IN_KERNEL, ENTRY, IN_USER, MAIN)});
    assert_stacks(w, "[unknown]");
}

static void assert_deferred(Writer *w, uint64_t ip, Words chain, const char *expected) {
    start(w, (EventSpec){.precision = 2});
    write_sample(w, (SampleSpec){ip, ip >= KERNEL ? PERF_RECORD_MISC_KERNEL : 0, .chain = chain});
    write_words(w, 22, PERF_RECORD_MISC_USER, WORDS(7, 3, LEAF, WORK + 8, MAIN));
    assert_stacks(w, expected);
}

static void test_deferred_chain(Writer *w) {
    assert_deferred(w, LEAF - 2, WORDS(CONTEXT_DEFERRED, 7), "main;work;leaf");
    assert_deferred(w, WORK, WORDS(CONTEXT_DEFERRED, 7), "main;work");
    assert_deferred(w, WORK, WORDS(IN_KERNEL, ENTRY, CONTEXT_DEFERRED, 7), "main;work");
    assert_deferred(w, WORK, WORDS(CONTEXT_DEFERRED, 6), "work");
    assert_deferred(w, ENTRY, WORDS(CONTEXT_DEFERRED, 7), "main;work;leaf;entry");
    assert_deferred(w, ENTRY, WORDS(IN_KERNEL, COPY, ENTRY + 8, CONTEXT_DEFERRED, 7),
                    "main;work;leaf;entry");
}

/* The branches say main;work;leaf. */
static void assert_lbr(Writer *w, uint64_t ip, Words chain, const char *expected) {
    start(w, (EventSpec){.precision = 3,
                         .fields = USUAL_FIELDS | PERF_SAMPLE_BRANCH_STACK,
                         .branch_type = PERF_SAMPLE_BRANCH_CALL_STACK});
    write_sample(w, (SampleSpec){ip, ip >= KERNEL ? PERF_RECORD_MISC_KERNEL : 0, .chain = chain,
                                 .branches = WORDS(WORK, LEAF - 16, MAIN, WORK - 16)});
    assert_stacks(w, expected);
}

static void test_lbr_stack(Writer *w) {
    assert_lbr(w, WORK, WORDS(IN_USER, LEAF), "main;work");
    assert_lbr(w, LEAF, WORDS(IN_USER, OTHER), "main;work;leaf");
    assert_lbr(w, OTHER, WORDS(IN_USER, OTHER + 2), "main;work;other"); /* after a tail call */
    assert_lbr(w, LEAF, WORDS(IN_KERNEL, ENTRY, IN_USER, LEAF + 2), "main;work;leaf");
    assert_lbr(w, ENTRY, WORDS(IN_KERNEL, COPY, ENTRY + 8, IN_USER, LEAF), "main;work;leaf;entry");
}

/* The registers lead from leaf to work, by the frame pointer, and on to main. */
static void assert_dump(Writer *w, uint32_t type, uint64_t ip, Words chain, const char *expected) {
    const uint64_t sp = 0x7ffd00001000, registers[20] = {[6] = sp, [7] = sp, [8] = LEAF};
    start(w, (EventSpec){.type = type,
                         .precision = 2,
                         .fields = USUAL_FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                         .user_registers = 0xff0fff});
    write_sample(w, (SampleSpec){ip, ip >= KERNEL ? PERF_RECORD_MISC_KERNEL : 0, .chain = chain,
                                 .registers = {registers, 20},
                                 .stack = WORDS(sp + 16, WORK + 8, 0, MAIN)});
    assert_stacks(w, expected);
}

static void test_dump(Writer *w) {
    assert_dump(w, PERF_TYPE_HARDWARE, WORK, WORDS(IN_KERNEL, ENTRY), "main;work");
    assert_dump(w, PERF_TYPE_HARDWARE, ENTRY, WORDS(IN_KERNEL, COPY, ENTRY + 8),
                "main;work;leaf;entry");
    /* No call precedes the word that would be leaf's return address. */
    assert_dump(w, PERF_TYPE_HARDWARE, LEAF, (Words){0}, "[truncated];leaf");
    /* A timer has no skid, whatever precision was asked for. */
    assert_dump(w, PERF_TYPE_SOFTWARE, LEAF, (Words){0}, "main;work;leaf");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/skid/leaf-is-the-exact-address", test_leaf_is_the_exact_address);
    add_writer_test("/skid/sample-may-say-that-it-is-exact", test_sample_may_say_that_it_is_exact);
    add_writer_test("/skid/calls-during-the-skid-are-dropped",
                    test_calls_during_the_skid_are_dropped);
    add_writer_test("/skid/unproven-caller-is-marked", test_unproven_caller_is_marked);
    add_writer_test("/skid/may-cross-the-kernels-boundary",
                    test_skid_may_cross_the_kernels_boundary);
    add_writer_test("/skid/guests-sample-is-not-the-hosts", test_guests_sample_is_not_the_hosts);
    add_writer_test("/skid/deferred-chain", test_deferred_chain);
    add_writer_test("/skid/lbr-stack", test_lbr_stack);
    add_writer_test("/skid/dump", test_dump);
    return g_test_run();
}
