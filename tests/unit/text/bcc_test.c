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
                 "skipped 1 from 5\n");
}

static void test_libbpf_frames(void) {
    assert_reads_however_saved("Tracing off-CPU time (us) of all threads for 5 secs.\n"
                               "    #0  0xffffffff81e0a1b2 schedule+0x22\n"
                               "    #1  0xffffffff81e0a1c2 [unknown]\n"
                               "    #2  0x00007f0000001000 (/lib/c.so+0x1000)\n"
                               "    #3  0x0000000000401136 f(int)+0x6 (/opt/app+0x1136)\n"
                               "    #10 0x0000000000000001\n"
                               "    -                app (7)\n"
                               "        900\n\n",

                               "bcc\noff-cpu/microseconds app;0x0000000000000001;f(int)@/opt/app;"
                               "[unknown]@/lib/c.so;[unknown];schedule 1 900\n");
    assert_reads("    unknown\n    0x0000000000401190 _Z4workv+0x9 (/opt/app+0x1190)\n"
                 "    -                app (7)\n        9\n\n",
                 "bcc\nsamples/count app;work@/opt/app;[unknown] 9 9\n");
}

static void test_libbpf_memleak(void) {
    assert_reads_however_saved("using page size: 4096\n"
                               "Tracing outstanding memory allocs...  Hit Ctrl-C to end\n"
                               "[9:5:1] Top 1 stacks with outstanding allocations:\n"
                               "64 bytes in 2 allocations from stack\n"
                               "\taddr = 0x5581c1a0 size = 32\n"
                               "\t0 [<0000000000401136>] grow+0x16 [/opt/app]\n"
                               "\t1 [<00007f0000001000>] [/lib/c.so]\n"
                               "\t2 [<0000000000401150>] (2 entries)\n"
                               "\t\tfirst@0x401140 /a.c:5\n"
                               "\t\talias@0x401140\n"
                               "\t3 [<0000000000401190>] main+0x9 /my src/a.c:9\n"
                               "\t4 [<0000000000000001>] <null sym>\n"
                               "done\n",

                               "bcc\n"
                               "inuse_objects/count ;[unknown];main(/my src/a.c:9);first(/a.c:5);"
                               "[unknown]@/lib/c.so;grow@/opt/app 2 2\n"
                               "inuse_space/bytes ;[unknown];main(/my src/a.c:9);first(/a.c:5);"
                               "[unknown]@/lib/c.so;grow@/opt/app 2 64\n");
}

static void test_libbpf_wakeuptime(void) {
    assert_reads_however_saved("Tracing blocked time (us) by kernel stack\n\n"
                               "\ttarget:          app\n"
                               "\tffffffff81e0a1b2 wake+0x22\n"
                               "\tffffffff81e0a1c2 Unknown\n"
                               "\t          waker: db\n"
                               "\t900\n",

                               "bcc\nblocked/microseconds db;[unknown];wake;target: app 1 900\n");
}

static void test_futexctn(void) {
    assert_reads_however_saved(
        "my app[8] lock 0x55d0 contended 7 times, 12 avg usecs [max: 30 usecs, min 2 usecs]\n"
        "    -\n"
        "    pthread_mutex_lock\n"
        "    main:14\n"
        "    -\n"
        "     usecs               : count    distribution\n"
        "         0 -> 1          : 7        |****|\n",

        "bcc\ncontentions/count my app;main;pthread_mutex_lock 7 7\n");
}

static void test_missed_stack_with_an_error(void) {
    assert_reads("    waker:           db 3\n    [Missed User Stack] -14\n"
                 "    --               --\n    target:          app 8\n        90\n",
                 "bcc\nblocked/microseconds app;--;[Missed User Stack];waker: db 1 90\n");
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
    g_test_add_func("/bcc/libbpf-frames", test_libbpf_frames);
    g_test_add_func("/bcc/libbpf-memleak", test_libbpf_memleak);
    g_test_add_func("/bcc/libbpf-wakeuptime", test_libbpf_wakeuptime);
    g_test_add_func("/bcc/futexctn", test_futexctn);
    g_test_add_func("/bcc/missed-stack-with-an-error", test_missed_stack_with_an_error);
    return g_test_run();
}
