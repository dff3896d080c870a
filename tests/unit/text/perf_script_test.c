/* The text of `perf script`. */
#include "tests/unit/support/foreign.h"

static void test_events(void) {
    assert_reads_however_saved(
        "app 7/8 [001] 10.000001:       1000 cpu-clock:u: \n"
        "\tffffffff81000010 vfs_read+0x1 ([kernel.kallsyms])\n"
        "\t            1155 f(int (*)())+0xc (/a b (deleted))\n"
        "\n"
        "app 7/8 [001] 10.000002: sched:sched_switch: prev_pid=8 ==> next_pid=0\n"
        "\t            1200 [unknown] ([unknown])\n"
        "\n",

        "perf-script\n"
        "cpu-clock/nanoseconds app;f(int (*)())@/a b (deleted);vfs_read@[kernel.kallsyms] 1 1000\n"
        "sched:sched_switch/count app;[unknown] 1 1\n");
}

static void test_layouts(void) {
    assert_reads("app  8 [000] U   10.000000001:         50 cycles:        0\n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n",

                 "perf-script\n"
                 "cycles/count app;main@/bin/app;add@/bin/app 1 50\n");
    assert_reads("app  8         50 cycles: \n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n",

                 "perf-script\n"
                 "cycles/count app;main@/bin/app;add@/bin/app 1 50\n");
    assert_reads("app  8 10.000001:         50 \n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n",

                 "perf-script\n"
                 "samples/count app;main@/bin/app;add@/bin/app 1 50\n");
    assert_reads("app  8 10.000001: cpu-clock: \n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n",

                 "perf-script\n"
                 "cpu-clock/count app;main@/bin/app;add@/bin/app 1 1\n");
    assert_reads("app  8 10.000001: 9p:9p_client_req: tag 1\n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n",

                 "perf-script\n"
                 "9p:9p_client_req/count app;main@/bin/app;add@/bin/app 1 1\n");
    assert_reads("app 12345 cycles: \n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n",

                 "perf-script\n"
                 "cycles/count app;main@/bin/app;add@/bin/app 1 1\n");
    assert_reads("app \n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n",

                 "perf-script\n"
                 "samples/count app;main@/bin/app;add@/bin/app 1 1\n");
    assert_reads("\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n",

                 "perf-script\n"
                 "samples/count ;main@/bin/app;add@/bin/app 2 2\n");
}

static void test_odd_thread_names(void) {
    static const char *const names[] = {"a 12 34.5: b", "#x",        "# y", "dd",
                                        "12",           "a [001] b", "K",   "WARNING: x"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        for (int timed = 0; timed < 2; timed++) {
            g_autofree char *text = g_strdup_printf(
                "%s  4711 [000] %s         5 cycles: \n\t            1155 add (/bin/app)\n",
                names[i], timed ? "10.000001: " : "");
            g_autofree char *expected =
                g_strdup_printf("perf-script\ncycles/count %s;add@/bin/app 1 5\n", names[i]);
            assert_reads(text, expected);
        }
    }
    assert_reads("x 1.234: y  8 10.000001: cycles: \n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n",

                 "perf-script\n"
                 "cycles/count x 1.234: y;main@/bin/app;add@/bin/app 1 1\n");
}

static void test_without_stacks(void) {
    assert_reads_however_saved(
        "              dd  8 10.000001:          5 cycles:      5574745f6155 add+0xc (/bin/app)\n"
        "              dd  8 10.000002:          6 cycles:      5574745f6155 add+0xc (/bin/app)\n",

        "perf-script\n"
        "cycles/count dd;add@/bin/app 2 11\n");
    assert_reads("              dd  4711      5574745f6155 add+0xc (/bin/app)\n",

                 "perf-script\n"
                 "samples/count dd;add@/bin/app 1 1\n");
    assert_reads("  dd  8 10.000001:            401136 add (/bin/app)\n",

                 "perf-script\n"
                 "samples/count dd;add@/bin/app 1 1\n");
    assert_reads("  dd  8 10.000001: irq:entry: irq=30 name=eth0\n",

                 "perf-script\n"
                 "irq:entry/count dd;[unknown] 1 1\n");
}

static void test_named_data_address(void) {
    assert_reads("  dd  8 10.000001: 1 faults:      555e8bc4a020 table+0x0 (/bin/app)      "
                 "5574745f6155 add+0xc (/bin/app)\n",

                 "perf-script\n"
                 "faults/count dd;add@/bin/app 1 1\n");
}

static void test_inlines_and_lines(void) {
    assert_reads("app 8 10.000001: cycles: \n"
                 "\t 1155 inner+0x1 (inlined)\n"
                 "\t 1155 add+0x1 (/bin/app)\n",

                 "perf-script\n"
                 "cycles/count app;add@/bin/app+inner@/bin/app 1 1\n");
    assert_reads("app 8 10.000001: cycles: \n"
                 "\t 1155 inner+0x1\n"
                 "  a.h:4 (inlined)\n"
                 "\t 1155 add+0x1 (/a)\n"
                 "  a.c:9\n"
                 "\t 1080 _start (/a)\n"
                 "  ??:0\n",

                 "perf-script\n"
                 "cycles/count app;_start@/a;add@/a(a.c:9)+inner@/a(a.h:4) 1 1\n");
}

static void test_repeated_frame_takes_its_own_line(void) {
    assert_reads("app 8 10.000001: cycles: \n"
                 "\t 1155 add+0x1 (/a)\n"
                 "  a.c:9\n"
                 "app 8 10.000002: cycles: \n"
                 "\t 1155 add+0x1 (/a)\n",

                 "perf-script\n"
                 "cycles/count app;add@/a 1 1\n"
                 "cycles/count app;add@/a(a.c:9) 1 1\n");
}

static void test_header_and_other_records(void) {
    g_autoptr(GString) text = g_string_new("# hostname : box\n"
                                           "# cmdline :  perf record app \n"
                                           "#\n"
                                           "app 8 10.000001: PERF_RECORD_COMM exec: app:8/8\n"
                                           "PERF_RECORD_FINISHED_ROUND\n"
                                           "app 7/8 10.000002: 5 cycles: \n"
                                           "\t            1155 add+0xc (/bin/app)\n"
                                           "\t            1200 main+0x7a (/bin/app)\n"
                                           "\n");
    g_autoptr(Decoded) decoded = decode_bytes(text, (DecodeOptions){0});
    assert_text(outcome_text(decoded),
                "cycles 1 5\ncycles 8 10000002000 app;main;add 5\nhost=box\n");
    g_assert_cmpstr(profile_text(decoded->profile, decoded->profile->command), ==,
                    "perf record app");
    assert_text_refused("# captured on : today\n", ERROR_NO_SAMPLES, "no stack");
}

static void test_skipped_lines(void) {
    assert_reads("app 8 10.000001: cycles: \n"
                 "\t1155 add\n"
                 "Lost 3 chunks!\n"
                 "\t1200 main\n",
                 "perf-script\ncycles/count app;main;add 1 1\nskipped 1 from 3\n");
    assert_reads(
        "app 8 10.000001: cycles: \n"
        "\t1155 add\n\n"
        "ap\n"
        "\t            1200 main\n",
        "perf-script\ncycles/count app;add 1 1\nsamples/count ap;main 1 1\nskipped 1 from 4\n");
    assert_reads("app 8 10.000001: cycles: \n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n"
                 "Lost 3 chunks!\n"
                 "app 8 10.000002: cycles: \n"
                 "\twhat?\n"
                 "\t            1155 add+0xc (/bin/app)\n"
                 "\t            1200 main+0x7a (/bin/app)\n"
                 "\n",

                 "perf-script\n"
                 "cycles/count app;main@/bin/app;add@/bin/app 2 2\n"
                 "skipped 2 from 5\n");
}

static void test_without_indentation(void) {
    assert_reads_however_saved("app 7 1.500000: 10 cycles:\n"
                               "401136 RegExp: a (/tmp/perf-7.map)\n"
                               "4e5 _ZN4shop4Cart5totalEv+0x25 (/app)\n"
                               "fab main+0x9 (/app)\n\n",

                               "perf-script\n"
                               "cycles/count app;main@/app;shop::Cart::total@/app;"
                               "RegExp: a@/tmp/perf-7.map 1 10\n");
    assert_reads("app 7 1.500000: 10 cycles:\n401136 work\na.c:3\n401190 main\na.c:9\n\n",
                 "perf-script\ncycles/count app;main(a.c:9);work(a.c:3) 1 10\n");
    assert_reads("app\n401136 work (/app)\n401190 main (/app)\n\ndb\n401190 main (/app)\n\n",
                 "perf-script\n"
                 "samples/count app;main@/app;work@/app 1 1\n"
                 "samples/count db;main@/app 1 1\n");
    assert_reads("dd  4711      5574745f6155 add+0xc (/app)\n",
                 "perf-script\nsamples/count dd;add@/app 1 1\n");
}

static void test_secret_in_the_command(void) {
    g_autoptr(GString) text = g_string_new("# cmdline : perf record app --password=example\n"
                                           "app 8 10.000002: 5 cycles: \n\t1200 main\n\n");
    g_autoptr(Decoded) decoded = decode_bytes(text, (DecodeOptions){0});
    g_assert_cmpstr(profile_text(decoded->profile, decoded->profile->command), ==,
                    "perf record app --password=***");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/perf-script/events", test_events);
    g_test_add_func("/perf-script/layouts", test_layouts);
    g_test_add_func("/perf-script/odd-thread-names", test_odd_thread_names);
    g_test_add_func("/perf-script/without-stacks", test_without_stacks);
    g_test_add_func("/perf-script/named-data-address", test_named_data_address);
    g_test_add_func("/perf-script/inlines-and-lines", test_inlines_and_lines);
    g_test_add_func("/perf-script/repeated-frame", test_repeated_frame_takes_its_own_line);
    g_test_add_func("/perf-script/header-and-other-records", test_header_and_other_records);
    g_test_add_func("/perf-script/skipped-lines", test_skipped_lines);
    g_test_add_func("/perf-script/without-indentation", test_without_indentation);
    g_test_add_func("/perf-script/secret-in-the-command", test_secret_in_the_command);
    return g_test_run();
}
