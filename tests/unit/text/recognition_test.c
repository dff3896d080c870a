/* Text that is no profile, however much it looks like one. */
#include "tests/unit/support/foreign.h"

static void test_prose(void) {
    assert_text_refused("Chapter 1\n"
                        "The first part 2\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
    assert_text_refused("It rained; we stayed in until 5\n", ERROR_UNKNOWN_FORMAT,
                        "perf-script, folded");
    assert_text_refused("x", ERROR_UNKNOWN_FORMAT, "perf-script, folded");
    assert_text_refused("\n"
                        "\n"
                        "\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
}

static void test_tables(void) {
    assert_text_refused("name,count\n"
                        "main,3\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
    assert_text_refused("name;count\n"
                        "main;3\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
    assert_text_refused("main; parse; 3\n"
                        "main; draw; 2\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
}

static void test_settings(void) {
    assert_text_refused("workers: 4\n"
                        "port: 80\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
    assert_text_refused("width = 4\n", ERROR_UNKNOWN_FORMAT, "perf-script, folded");
    assert_text_refused("{\n"
                        "  \"sizes\": [\n"
                        "    4\n"
                        "  ]\n"
                        "}\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
    assert_text_refused("[\n"
                        "    1,\n"
                        "    2\n"
                        "]\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
}

static void test_code(void) {
    assert_text_refused("app: app.c\n"
                        "\tcc -o app app.c\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
    assert_text_refused("Steps\n"
                        "\t1 cup of flour\n"
                        "\tadd water\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
}

static void test_logs(void) {
    assert_text_refused("2026-01-02 10:00:00 4711 INFO: started\n", ERROR_UNKNOWN_FORMAT,
                        "perf-script, folded");
    assert_text_refused("Jan 2 10 sshd: closed\n", ERROR_UNKNOWN_FORMAT, "perf-script, folded");
    assert_text_refused("took 1.234: fine\n", ERROR_UNKNOWN_FORMAT, "perf-script, folded");
}

static void test_maps_without_stacks(void) {
    assert_text_refused("@[bash]: 5\n"
                        "@[sshd]: 2\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
}

static void test_text_that_is_valid_protobuf(void) {
    assert_text_refused("hihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihi"
                        "hihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihihi"
                        "hihihihihihihihihihihihihihihihihihihihihihihihihihi",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
}

static void test_chosen_format(void) {
    g_autoptr(GString) text = g_string_new("Thread one 3\n");
    g_autoptr(Decoded) decoded = decode_bytes(text, (DecodeOptions){.format = "folded"});
    g_assert_no_error(decoded->error);
    assert_text(folded_text(decoded->profile, NULL), ";Thread one 3\n");
}

static void assert_refused_unless_chosen(const char *text, const char *cause, uint64_t total) {
    assert_text_refused(text, ERROR_UNKNOWN_FORMAT, cause);
    g_autoptr(GString) data = g_string_new(text);
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){.format = "folded"});
    g_assert_no_error(decoded->error);
    g_assert_cmpuint(profile_sample_count(decoded->profile), ==, total);
}

static void test_logs_that_end_in_numbers(void) {
    g_autoptr(GString) log = g_string_new(NULL);
    for (unsigned i = 0; i < 20; i++)
        g_string_append(log, "2026-01-05 10:00:00 GET /page 200\n");
    assert_refused_unless_chosen(log->str, "as a log's do", 4000);
    assert_refused_unless_chosen("Jan  5 10:00:01 box app: try;again 3\n", "as a log's do", 3);
    assert_refused_unless_chosen("::1 - - [05/Jan/2026:10:00:00 +0000] \"GET /\" 200 512\n"
                                 "::1 - - [05/Jan/2026:10:00:01 +0000] \"GET /\" 404 8\n",
                                 "as a log's do", 520);
}

static void test_counters(void) {
    const char *cause = "end in numbers, but are not call stacks";
    assert_refused_unless_chosen("nr_free_pages 7\nnr_dirty 2\n", cause, 9);
    assert_refused_unless_chosen("HugePages_Total:  4\nHugePages_Free:  1\n", cause, 5);
    assert_refused_unless_chosen("  3  10  52\n", cause, 52);
    assert_refused_unless_chosen("# TYPE hits counter\nhits{type=\"a;b\"} 12\n", cause, 12);
    assert_refused_unless_chosen("Mozilla/5.0 (X11; Linux) 2\nMozilla/5.0 (Linux;Android) 3\n",
                                 cause, 5);
    assert_refused_unless_chosen("text/html;charset=utf-8 2\ntext/css;q=1 3\n", cause, 5);
}

static void test_tables_that_end_in_numbers(void) {
    assert_refused_unless_chosen("name;street\nAl;Via Roma 3\n", "a table with semicolons", 3);
    assert_refused_unless_chosen("1;Al;Via Roma 3\n2;Bo;Gate 4\n3;Cy;Gate 1\n",
                                 "a table with semicolons", 8);
    assert_refused_unless_chosen("Al;2,50; 3\nAl;7; 4\n", "a table with semicolons", 7);
    assert_refused_unless_chosen("a;East Wing 1\nb;West Wing 2\nc;Top Floor 3\n",
                                 "a table with semicolons", 6);
}

static void test_example_in_a_manual(void) {
    assert_text_refused("Count them:\n\n    >>> len(names)\n    3\n\nThat is all.\n",
                        ERROR_UNKNOWN_FORMAT, "perf-script, folded");
}

static void test_unusual_stacks(void) {
    static const char *const texts[] = {
        "f 1\n",
        "main 5\nwork 3\n",
        "app;1234;main 3\napp;1234;work 4\n",
        "1234;main;a 3\n1235;main;b 4\n1236;main;c 4\n",
        "\"ui thread\";App::draw 3\n\"worker 1\";Job::run 4\n\"worker 2\";Job::run 4\n",
        "<module> (a.py:3) 5\n<module> (a.py:4) 2\n",
        "idle 4\nkworker/0:1 2\nswapper 9\napp;main 1\n",
        "812;main;f 3\n812;main;g 4\n",
        "Thread-1 (worke;run;f(int) 3\n",
        "main;<[u8; 32]>::hash 3\n",
        "2026-01-05 10:00:00 [info] rate 99\nmain;f 3\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GString) text = g_string_new(texts[i]);
        g_autofree char *reading = reading_of(text);
        assert_contains(reading, "folded\nsamples/count ");
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/recognition/prose", test_prose);
    g_test_add_func("/recognition/tables", test_tables);
    g_test_add_func("/recognition/settings", test_settings);
    g_test_add_func("/recognition/code", test_code);
    g_test_add_func("/recognition/logs", test_logs);
    g_test_add_func("/recognition/maps-without-stacks", test_maps_without_stacks);
    g_test_add_func("/recognition/text-that-is-valid-protobuf", test_text_that_is_valid_protobuf);
    g_test_add_func("/recognition/chosen-format", test_chosen_format);
    g_test_add_func("/recognition/logs-that-end-in-numbers", test_logs_that_end_in_numbers);
    g_test_add_func("/recognition/counters", test_counters);
    g_test_add_func("/recognition/tables-that-end-in-numbers", test_tables_that_end_in_numbers);
    g_test_add_func("/recognition/example-in-a-manual", test_example_in_a_manual);
    g_test_add_func("/recognition/unusual-stacks", test_unusual_stacks);
    return g_test_run();
}
