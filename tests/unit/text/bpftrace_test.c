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
    assert_text_refused("@[\r    f+1\r]: 3\r", ERROR_MALFORMED, "carriage return");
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

static void test_stats(void) {
    const char *expected = "bpftrace\nsamples/count ;f 3 6\n";
    assert_reads_however_saved("@[\n        f+1\n]: { .count = 3, .average = 2, .total = 6 }\n",
                               expected);
    assert_reads("@[\n        f+1\n]: (count = 3, average = 2, total = 6)\n", expected);
    assert_reads("{\"type\": \"stats\", \"data\": {\"@\": {\"\\nf+1\\n\": "
                 "{\"count\": 3, \"average\": 2, \"total\": 6}}}}\n",
                 expected);
}

static void test_tuples_and_records(void) {
    const char *expected = "bpftrace\nsamples/count (sd-pam);f 3 3\n";
    assert_reads("@[(\n    f+1\n, (sd-pam))]: 3\n", expected);
    assert_reads("@[(sd-pam), (\n    f+1\n)]: 3\n", expected);
    assert_reads("@[(sd-pam), { .stack = \n    f+1\n }]: 3\n", expected);
    assert_reads("@[stack = \n    f+1\n, (sd-pam)]: 3\n", expected);
}

static void test_addresses(void) {
    const char *text = "@[\n    add+1\n, \n401136\n"
                       "0123456789abcdef0123456789abcdef01234567 0x1190\n]: 3\n"
                       "@[\n, \n7f31c2a0e1f2\n]: 1\n";
    assert_reads(text, "bpftrace\n"
                       "samples/count ;0123456789abcdef0123456789abcdef01234567 0x1190;401136;add "
                       "3 3\n"
                       "samples/count ;7f31c2a0e1f2 1 1\n");
    g_autoptr(GString) data = g_string_new(text);
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    assert_warns(decoded, "missing-symbols", "25% of samples");
}

#define JSON_MAP(entries) "{\"type\": \"map\", \"data\": {\"@\": {" entries "}}}\n"

static void test_json_without_spaces(void) {
    assert_reads(JSON_MAP("\"\\n[inlined]square@/m@v1/a.c:3\\nspin+37@/m@v1/a.c:14\\n,web\": 5"),
                 "bpftrace\nsamples/count web;spin(/m@v1/a.c:14)+square(/m@v1/a.c:3) 5 5\n");
    assert_reads(JSON_MAP("\"\\n\\tffffffff81000010do_exit+1\\n,\\n"
                          "\\t7f31c2a0e1f2face(int)+2(/c.so)\\n"
                          "\\t5581c0de90000x5581c0de9000([unknown])\\n"
                          "\\t401136b64(inlined)\\n\\t401136add+37(/app)\\n\": 5"),
                 "bpftrace\n"
                 "samples/count ;add@/app+b64@/app;0x5581c0de9000;face(int)@/c.so;do_exit 5 5\n");
}

static void test_json_keys_and_numbers(void) {
    assert_reads("{\"data\":{\"@\":{\"\\nf+1\\n\":2}},\"type\":\"map\"}\n",
                 "bpftrace\nsamples/count ;f 2 2\n");
    assert_reads(JSON_MAP("\"\\nf+1\\n\": 2, \"\\nf+1\\n\": \"9007199254740993\", "
                          "\"\\nf+1\\n,gr\\uffffffc3\\uffffffb6\": 1"),
                 "bpftrace\n"
                 "samples/count ;f 9007199254740995 9007199254740995\n"
                 "samples/count grö;f 1 1\n");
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
    g_test_add_func("/bpftrace/stats", test_stats);
    g_test_add_func("/bpftrace/tuples-and-records", test_tuples_and_records);
    g_test_add_func("/bpftrace/addresses", test_addresses);
    g_test_add_func("/bpftrace/json-without-spaces", test_json_without_spaces);
    g_test_add_func("/bpftrace/json-keys-and-numbers", test_json_keys_and_numbers);
    return g_test_run();
}
