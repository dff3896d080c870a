/* bpftrace maps. */
#include "tests/unit/support/foreign.h"

static void test_key_orders(void) {
    assert_reads_however_saved("Attaching 1 probe...\n"
                               "^C\n"
                               "\n"
                               "@[\n"
                               "    vfs_read+28\n"
                               "    entry_SYSCALL_64+95\n"
                               ", \n"
                               "    read+18\n"
                               "    main+67\n"
                               ", a, b]: 7\n",

                               "bpftrace\n"
                               "samples/count a, b;main;read;entry_SYSCALL_64;vfs_read 7 7\n");
    assert_reads("@[a, b, \n"
                 "    read+18\n"
                 "    main+67\n"
                 ", \n"
                 "    vfs_read+28\n"
                 "    entry_SYSCALL_64+95\n"
                 "]: 7\n",

                 "bpftrace\n"
                 "samples/count a, b;main;read;entry_SYSCALL_64;vfs_read 7 7\n");
}

static void test_empty_stacks_and_other_maps(void) {
    assert_reads("@bytes[\n"
                 "    f+1\n"
                 ", app]: 2\n"
                 "@bytes[, app]: 3\n"
                 "@bytes[a, , b]: 4\n"
                 "@names[app]: 9\n"
                 "@total: 5\n",

                 "bpftrace\n"
                 "bytes/count a, , b;[unknown] 4 4\n"
                 "bytes/count app;[unknown] 3 3\n"
                 "bytes/count app;f 2 2\n");
}

static void test_modes(void) {
    assert_reads("@[\n"
                 "\t7f31c2a0e1f2 read+18 (/lib/c.so)\n"
                 "\t5581c0de9000 0x5581c0de9000 ([unknown])\n"
                 "]: 1\n",

                 "bpftrace\n"
                 "samples/count ;0x5581c0de9000;read@/lib/c.so 1 1\n");
    assert_reads("@[\n"
                 "        [inlined] parse@a.c:12\n"
                 "        main+67@a.c:40\n"
                 "        <unwind failure>\n"
                 "]: 1\n",

                 "bpftrace\n"
                 "samples/count ;[truncated];main(a.c:40)+parse(a.c:12) 1 1\n");
}

static void test_stray_line(void) {
    assert_reads("@[\n    f+1\nLost 5 events\n    main+2\n]: 3\n",
                 "bpftrace\nsamples/count ;main;f 3 3\nskipped 1 from 3\n");
}

static void test_values(void) {
    assert_reads("@[\n"
                 "    f+1\n"
                 "]: count 3, average 2, total 6\n"
                 "@h[\n"
                 "    f+1\n"
                 "]: \n"
                 "[0, 1)   4 |@@@|\n",

                 "bpftrace\n"
                 "samples/count ;f 3 6\n"
                 "skipped 1 from 4\n");
}

static void test_json(void) {
    assert_reads_however_saved(
        "{\"type\": \"attached_probes\", \"data\": {\"probes\": 1}}\n"
        "{\"type\": \"map\", \"data\": {\"@\": {\"\\nf+1\\nmain+2\\n,app\": 7}}}\n",

        "bpftrace\n"
        "samples/count app;main;f 7 7\n");
}

static void test_long_json_line(void) {
    g_autoptr(GString) text =
        g_string_new("{\"type\": \"attached_probes\"}\n{\"type\": \"map\", \"data\": {\"@\": {");
    for (unsigned i = 0; i < 10000; i++)
        g_string_append_printf(text, "%s\"\\n    f+%u\\n\": 1", i ? ", " : "", i);
    assert_reads(g_string_append(text, "}}}\n")->str, "bpftrace\nsamples/count ;f 10000 10000\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/bpftrace/key-orders", test_key_orders);
    g_test_add_func("/bpftrace/empty-stacks-and-other-maps", test_empty_stacks_and_other_maps);
    g_test_add_func("/bpftrace/modes", test_modes);
    g_test_add_func("/bpftrace/stray-line", test_stray_line);
    g_test_add_func("/bpftrace/values", test_values);
    g_test_add_func("/bpftrace/json", test_json);
    g_test_add_func("/bpftrace/long-json-line", test_long_json_line);
    return g_test_run();
}
