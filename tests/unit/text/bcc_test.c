/* The output of bcc's tools. */
#include "tests/unit/support/foreign.h"

static void test_profile(void) {
    assert_reads_however_saved(
        "Sampling at 49 Hertz of all threads by user + kernel stack for 5 secs.\n"
        "\n"
        "    vfs_read\n"
        "    --\n"
        "    main\n"
        "    -                my app (8)\n"
        "        7\n"
        "\n"
        "    0x00005581c0de1243 main+0x43 [app]\n"
        "    -                my app (8)\n"
        "        2\n"
        "\n",

        "bcc\n"
        "samples/count my app;main;vfs_read 7 7\n"
        "samples/count my app;main@app 2 2\n");
}

static void test_offcputime(void) {
    assert_reads_however_saved(
        "Tracing off-CPU time (us) of all threads by kernel stack... Hit Ctrl-C to end.\n"
        "^C\n"
        "    schedule+0x1c\n"
        "    [Missed User Stack]\n"
        "    -                my app (8)\n"
        "        1500\n"
        "\n",

        "bcc\n"
        "off-cpu/microseconds my app;[Missed User Stack];schedule 1 1500\n");
}

static void test_stackcount_intervals(void) {
    assert_reads_however_saved("Tracing 1 functions for \"f\"... Hit Ctrl-C to end.\n"
                               "\n"
                               "10:00:01\n"
                               "  f\n"
                               "    --\n"
                               "  main\n"
                               "    app [8]\n"
                               "    3\n"
                               "\n"
                               "10:00:02\n"
                               "  ffffffff81000010 f+0x1\n"
                               "  main\n"
                               "    app [8]\n"
                               "    4\n"
                               "\n"
                               "Detaching...\n",

                               "bcc\n"
                               "calls/count app;main;f 7 7\n");
}

static void test_wakeups(void) {
    assert_reads_however_saved(
        "    waker:           disk 3\n"
        "    irq\n"
        "    wake\n"
        "    --               --\n"
        "    schedule\n"
        "    main\n"
        "    target:          app 8\n"
        "        90\n"
        "\n",

        "bcc\n"
        "blocked/microseconds app;main;schedule;--;wake;irq;waker: disk 1 90\n");
    assert_reads("    target:          app\n"
                 "    wake\n"
                 "    irq\n"
                 "    waker:           disk\n"
                 "        90\n",

                 "bcc\n"
                 "blocked/microseconds disk;irq;wake;target: app 1 90\n");
}

static void test_mallocstacks(void) {
    const char *report = "Attaching to malloc in pid 8, Ctrl+C to quit.\n"
                         "900 bytes allocated at:\n"
                         "\tmalloc+0x0\n"
                         "\tgrow+0x19\n"
                         "\tmain+0x43\n"
                         "64 bytes allocated at:\n"
                         "\tmalloc+0x0\n"
                         "\tmain+0x43\n"
                         "8 bytes allocated at:\n";
    const char *expected = "bcc\n"
                           "alloc_space/bytes ;[unknown] 1 8\n"
                           "alloc_space/bytes ;main;grow;malloc 1 900\n"
                           "alloc_space/bytes ;main;malloc 1 64\n";
    assert_reads_however_saved(report, expected);
    g_autofree char *under_indented_banner = g_strconcat("  Nightly run\n", report, NULL);
    assert_reads(under_indented_banner, expected);
}

static void test_mallocstacks_redirected(void) {
    assert_reads_however_saved("\tmalloc+0x0\n"
                               "Attaching to malloc in pid 8, Ctrl+C to quit.\n"
                               "900 bytes allocated at:\n"
                               "\tgrow+0x19\n"
                               "\tmain+0x43\n"
                               "\tmalloc+0x0\n"
                               "64 bytes allocated at:\n"
                               "\tmain+0x43\n"
                               "8 bytes allocated at:\n",

                               "bcc\n"
                               "alloc_space/bytes ;[unknown] 1 8\n"
                               "alloc_space/bytes ;main;grow;malloc 1 900\n"
                               "alloc_space/bytes ;main;malloc 1 64\n");
    assert_reads_however_saved("\tmalloc+0x0\n"
                               "Attaching to malloc in pid 8, Ctrl+C to quit.\n"
                               "900 bytes allocated at:\n"
                               "\tgrow+0x19\n"
                               "\tmain+0x43\n"
                               "\tmalloc+0x0\n"
                               "    900\n"
                               "\n"
                               "64 bytes allocated at:\n"
                               "\tmain+0x43\n"
                               "    64\n"
                               "\n"
                               "8 bytes allocated at:\n",

                               "bcc\n"
                               "alloc_space/bytes ;[unknown] 1 8\n"
                               "alloc_space/bytes ;main;grow;malloc 1 900\n"
                               "alloc_space/bytes ;main;malloc 1 64\n");
}

static void test_memleak_keeps_its_last_report(void) {
    assert_reads_however_saved("Attaching to pid 8, Ctrl+C to quit.\n"
                               "[10:00:05] Top 10 stacks with outstanding allocations:\n"
                               "\t10 bytes in 1 allocations from stack\n"
                               "\t\told+0x1 [app]\n"
                               "[10:00:10] Top 10 stacks with outstanding allocations:\n"
                               "\taddr = 5581c1a0 size = 2048\n"
                               "\t4096 bytes in 2 allocations from stack\n"
                               "\t\t0x00005581c0de11a9\tgrow+0x19 [app]\n"
                               "\t\tmain+0x43 [app]\n",

                               "bcc\n"
                               "inuse_objects/count ;main@app;grow@app 2 2\n"
                               "inuse_space/bytes ;main@app;grow@app 2 4096\n");
}

static void test_skipped_lines(void) {
    assert_reads("  f\n"
                 "  main\n"
                 "    3\n"
                 "\n"
                 "noise\n"
                 "  f\n"
                 "  ma",

                 "bcc\n"
                 "samples/count ;main;f 3 3\n"
                 "skipped 2 from 5\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/bcc/profile", test_profile);
    g_test_add_func("/bcc/offcputime", test_offcputime);
    g_test_add_func("/bcc/stackcount-intervals", test_stackcount_intervals);
    g_test_add_func("/bcc/wakeups", test_wakeups);
    g_test_add_func("/bcc/mallocstacks", test_mallocstacks);
    g_test_add_func("/bcc/mallocstacks-redirected", test_mallocstacks_redirected);
    g_test_add_func("/bcc/memleak-keeps-its-last-report", test_memleak_keeps_its_last_report);
    g_test_add_func("/bcc/skipped-lines", test_skipped_lines);
    return g_test_run();
}
