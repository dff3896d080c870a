/* Text that is cut short, at every byte. */
#include "tests/unit/support/foreign.h"

static bool is_truncated(const GString *text) {
    g_autoptr(Decoded) decoded = decode_bytes(text, (DecodeOptions){0});
    return decoded->profile && profile_has_warning(decoded->profile, "truncated");
}

typedef enum {
    ANY_BYTE,
    INSIDE_LINES, /* for a format in which a stack may end after any frame */
} Cuts;

/* Wherever `record` is cut, it is either read in full, or left out with a warning. */
static void assert_cuts(const char *start, const char *record, Cuts cuts) {
    g_autoptr(GString) text = g_string_new(start);
    g_autofree char *without = reading_of(text);
    g_assert_false(is_truncated(text));
    g_autofree char *with = reading_of(g_string_append(text, record));
    g_assert_cmpstr(with, !=, without);
    g_assert_null(strstr(with, "skipped"));
    for (size_t size = strlen(record); size > strspn(record, " \t"); size--) {
        g_string_truncate(text, strlen(start) + size);
        bool is_whole = !record[size + strspn(record + size, "\r\n")];
        if (!is_whole && cuts == INSIDE_LINES && (record[size] == '\n' || record[size - 1] == '\n'))
            continue;
        g_autofree char *reading = reading_of(text);
        bool warns = is_truncated(text);
        if ((is_whole && warns) ||
            !(g_str_equal(reading, with) || (warns && g_str_equal(reading, without))))
            g_error("%s as\n%sfrom\n%s", warns ? "truncated" : "whole", reading, text->str);
    }
}

static void assert_repeat_cuts(const char *banner, const char *record) {
    g_autofree char *start = g_strconcat(banner, record, record, NULL);
    assert_cuts(start, record, ANY_BYTE);
}

static void test_folded(void) {
    assert_repeat_cuts("", "main;Thread 12;f(int, long) 7\n");
    assert_repeat_cuts("", "main;work 7\r\n");
    assert_cuts("main;a 1\n", "other;größe 7\n", ANY_BYTE);
}

static void test_ascending_values(void) {
    g_autoptr(GString) folded = g_string_new(NULL), bcc = g_string_new(NULL),
                       bpftrace = g_string_new(NULL);
    for (unsigned value = 100; value < 110; value++) {
        g_string_append_printf(folded, "main;f %u\n", value);
        g_string_append_printf(bcc, "  f\n  main\n    %u\n\n", value);
        g_string_append_printf(bpftrace, "@[\n    f+1\n]: %u\n", value);
    }
    assert_cuts(folded->str, "main;g 987\n", ANY_BYTE);
    assert_cuts(bcc->str, "  g\n  main\n    987\n\n", ANY_BYTE);
    assert_cuts(bpftrace->str, "@[\n    g+1\n]: 987\n", ANY_BYTE);
}

static void test_perf_script(void) {
    assert_repeat_cuts("", "app 7/8 [001] 10.000001:       1000 cpu-clock:u: \n"
                           "\tffffffff81000010 vfs_read+0x1 ([kernel.kallsyms])\n"
                           "\t            1155 run<void (int)>+0xc (/a b (deleted))\n"
                           "\t            1200 inner+0x7 (inlined)\n"
                           "\t            1200 outer+0x7 (/bin/app)\n"
                           "\t            1300 main+0x7a (/bin/app)\n\n");
    assert_repeat_cuts("", "app 8 10.000001: sched:sched_switch: prev_pid=8 ==> next_pid=0\r\n"
                           "\t            1155 work\r\n"
                           "\t            1200 main\r\n\r\n");
    assert_repeat_cuts("", "app 8 10.000001: 10 cycles:\n"
                           "401136 work+0x6 (/opt/app)\n"
                           "401190 main+0x9 (/opt/app)\n\n");
}

static void test_perf_script_without_stacks(void) {
    assert_repeat_cuts(
        "",
        "              dd  8 10.000001:         50 cycles:      5574745f6155 add+0xc (/bin/a)\n");
    assert_repeat_cuts("", "  dd  8 10.000001: irq:entry: irq=30 name=eth0\n");
}

#define SAMPLE(frames) "app 8 10.000001: 10 cycles:\n" frames "\n"
#define FRAME(name) "\t1100 " name "+0x1 (/a)\n"

static void test_perf_script_with_new_functions(void) {
    g_autoptr(GString) start = g_string_new(NULL);
    for (unsigned i = 0; i < 50; i++)
        g_string_append(start, SAMPLE(FRAME("work") FRAME("main")));
    assert_cuts(start->str, SAMPLE(FRAME("rare") FRAME("rarer") FRAME("main")), ANY_BYTE);

    g_string_truncate(start, 0);
    for (unsigned i = 0; i < 50; i++)
        g_string_append(start, SAMPLE("\t10 [unknown] (/a)\n\t20 [unknown] (/a)\n"));
    assert_cuts(start->str, SAMPLE("\t10 [unknown] (/a)\n\t20 [unknown] (/a)\n"), ANY_BYTE);
}

static void test_perf_script_with_a_new_root(void) {
    assert_reads_however_saved(SAMPLE(FRAME("work") FRAME("main")) SAMPLE(FRAME("clone")),
                               "perf-script\n"
                               "cycles/count app;clone@/a 1 10\n"
                               "cycles/count app;main@/a;work@/a 1 10\n");
}

static void test_bcc(void) {
    assert_repeat_cuts(
        "Sampling at 49 Hertz of all threads... Hit Ctrl-C to end.\n",
        "    vfs_read\n    --\n    main\n    -                app (8)\n        7\n\n");
    assert_repeat_cuts("", "\ttarget:          app\n\tffffffff81e0a1b2 wake\n"
                           "\t          waker: db\n\t9\n");
    assert_repeat_cuts("", "app[8] lock 0x10 contended 3 times, 1 avg usecs [max: 2 usecs]\n"
                           "    -\n    lock\n    main\n    -\n");
}

static void test_allocations(void) {
    assert_cuts("\t10 bytes in 1 allocations from stack\n\t\tmain+0x1 [app]\n",
                "\t4096 bytes in 2 allocations from stack\n"
                "\t\t0x00005581c0de11a9\tgrow+0x19 [app]\n"
                "\t\t0x00005581c0de1243\tmain+0x43 [app]\n",
                INSIDE_LINES);
    assert_cuts("10 bytes in 1 allocations from stack\n\t0 [<0000000000401190>] main+0x9 [/a]\n",
                "4096 bytes in 2 allocations from stack\n"
                "\t0 [<0000000000401136>] grow+0x16 [/a]\n"
                "\t1 [<0000000000401190>] main+0x9 [/a]\n",
                INSIDE_LINES);
    assert_cuts("900 bytes allocated at:\n\tmalloc+0x0\n", "64 bytes allocated at:\n\tgrow+0x19\n",
                INSIDE_LINES);
}

static void test_memleak_keeps_its_last_whole_report(void) {
    assert_reads("[10:00:05] Top 10 stacks with outstanding allocations:\n"
                 "\t10 bytes in 1 allocations from stack\n\t\told+0x1 [app]\n"
                 "[10:00:10] Top 10 stacks with outstanding allocations:\n"
                 "\t5 bytes in 1 allocations from stack\n\t\tsmall+0x1 [app]\n"
                 "\t20 bytes in 2 allocations from stack\n\t\tol",

                 "bcc\ninuse_objects/count ;old@app 1 1\ninuse_space/bytes ;old@app 1 10\n");
}

static void test_bpftrace(void) {
    assert_repeat_cuts("", "@bytes[\n    vfs_read+28\n, \n    main+67\n, web]: 7\n");
    assert_repeat_cuts("", "@[\n    f+1\n]: count 3, average 200, total 600\n");
    assert_repeat_cuts("", "@[\n    f+1\n]: { .count = 3, .average = 200, .total = 600 }\n");
    assert_cuts("{\"type\": \"map\", \"data\": {\"@\": {\"\\nf+1\\n\": 1}}}\n",
                "{\"type\": \"map\", \"data\": {\"@\": {\"\\ng+1\\n\": 75}}}\n", ANY_BYTE);
}

static void assert_samples_after_break(const char *text, uint64_t samples) {
    g_autoptr(GString) input = g_string_new(text);
    g_autoptr(Decoded) decoded =
        decode_bytes(input, (DecodeOptions){.source_broke = &(bool){true}});
    g_assert_cmpuint(profile_sample_count(decoded->profile), ==, samples);
}

static void test_broken_source(void) {
    assert_samples_after_break("main;a 500\nmain;b 12", 500);
    assert_samples_after_break("main;a 500\nmain;b 12\n", 512);
    assert_samples_after_break("  f\n  main\n    500\n\n  g\n  main\n    12", 500);
    assert_samples_after_break("@[\n    f+1\n]: 500\n@[\n    g+1\n]: 12", 500);
    assert_samples_after_break(SAMPLE(FRAME("a") FRAME("main")) SAMPLE(FRAME("b")), 2);
    assert_samples_after_break(
        SAMPLE(FRAME("a") FRAME("main")) "app 8 10.000002: 10 cycles:\n" FRAME("b"), 1);
}

static void test_before_any_stack(void) {
    assert_text_refused("app 8 10.000001: cycles: \n\t1155 add+0xc (/bin/a", ERROR_MALFORMED,
                        "cut short at line 2");
    assert_text_refused("    read\n    -                dd (25036)\n", ERROR_MALFORMED,
                        "cut short");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cut/folded", test_folded);
    g_test_add_func("/cut/ascending-values", test_ascending_values);
    g_test_add_func("/cut/perf-script", test_perf_script);
    g_test_add_func("/cut/perf-script-without-stacks", test_perf_script_without_stacks);
    g_test_add_func("/cut/perf-script-with-new-functions", test_perf_script_with_new_functions);
    g_test_add_func("/cut/perf-script-with-a-new-root", test_perf_script_with_a_new_root);
    g_test_add_func("/cut/bcc", test_bcc);
    g_test_add_func("/cut/allocations", test_allocations);
    g_test_add_func("/cut/memleak-keeps-its-last-whole-report",
                    test_memleak_keeps_its_last_whole_report);
    g_test_add_func("/cut/bpftrace", test_bpftrace);
    g_test_add_func("/cut/broken-source", test_broken_source);
    g_test_add_func("/cut/before-any-stack", test_before_any_stack);
    return g_test_run();
}
