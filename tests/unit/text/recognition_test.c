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
    return g_test_run();
}
