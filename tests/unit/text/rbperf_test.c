/* rbperf's JSON. */
#include "tests/unit/support/foreign.h"

#define SYMBOLS "\"symbols\":[\"work\",\"app.rb\",\"<native code>\",\"<unknown>\"]"
#define SAMPLE                                                                                     \
    "{\"stack\":[{\"method_idx\":2,\"file_idx\":3,\"lineno\":null},"                               \
    "{\"method_idx\":0,\"file_idx\":1,\"lineno\":3}],\"comm\":\"ruby\",\"pid\":8}"
#define STACK ";work(app.rb:3);<native code>"

static void test_samples(void) {
    assert_reads_however_saved("{" SYMBOLS ",\"samples\":[" SAMPLE "," SAMPLE "]}\n",
                               "rbperf\nsamples/count ruby" STACK " 2 2\n");
}

static void test_symbols_last(void) {
    assert_reads("{\n \"samples\": [" SAMPLE "],\n" SYMBOLS "}",
                 "rbperf\nsamples/count ruby" STACK " 1 1\n");
}

static void test_cut_short(void) {
    g_autoptr(GString) text = g_string_new("{" SYMBOLS ",\"samples\":[" SAMPLE ",{\"sta");
    g_autoptr(Decoded) decoded = decode_bytes(text, (DecodeOptions){0});
    assert_warns(decoded, "truncated", "the 1 samples");
}

static void test_deep_stack(void) {
    g_autoptr(GString) text =
        g_string_new("{" SYMBOLS ",\"samples\":[{\"stack\":[{\"method_idx\":2}");
    for (unsigned i = 0; i < MAX_STACK_DEPTH; i++)
        g_string_append(text, ",{\"method_idx\":0}");
    g_autoptr(Decoded) decoded = decode_bytes(g_string_append(text, "]}]}"), (DecodeOptions){0});
    assert_warns(decoded, "deep-stacks", "100% of samples");
    g_autofree char *reading = reading_of(text);
    assert_contains(reading, "samples/count ;[truncated];work;");
    assert_contains(reading, ";work;<native code> 1 1\n");
}

static void test_refusals(void) {
    assert_text_refused("{" SYMBOLS ",\"samples\":[]}", ERROR_NO_SAMPLES, "no samples");
    assert_text_refused("{\"symbols\":[\"wo", ERROR_MALFORMED, "cut short");
    assert_text_refused("{" SYMBOLS ",\"samples\":[" SAMPLE "]}\n{", ERROR_MALFORMED,
                        "more than one");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rbperf/samples", test_samples);
    g_test_add_func("/rbperf/symbols-last", test_symbols_last);
    g_test_add_func("/rbperf/cut-short", test_cut_short);
    g_test_add_func("/rbperf/deep-stack", test_deep_stack);
    g_test_add_func("/rbperf/refusals", test_refusals);
    return g_test_run();
}
