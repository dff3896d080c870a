/* What the readers of JSON share: syntax, limits, and the refusal of other JSON. */
#include "decoder/formats/json/stream.h"
#include "tests/unit/support/quoted_json.h"

#define START "{'shared':{'frames':[{'name':'a'}]},"
#define PROFILES "'profiles':[{'samples':[[0]],'weights':[2]}]}"

static void test_syntax(void) {
    assert_json_reads(START "'other':[{'profiles':7},null]," PROFILES "\n$ exit\n",
                      "speedscope\nsamples/count ;a 2 2\n");
    assert_json_refused(START "?" PROFILES, ERROR_MALFORMED, "at byte 37: lexical error");
    assert_json_refused(START "'profiles':7}", ERROR_MALFORMED, "profiles is not an array");
    assert_json_refused(START PROFILES START PROFILES, ERROR_MALFORMED, "more than one");
}

static void test_names_are_sanitised(void) {
    assert_json_reads("{'shared':{'frames':[{'name':'\\u00e9\\n\xff'}]}," PROFILES,
                      "speedscope\nsamples/count ;\u00e9 \ufffd 2 2\n");
}

static void test_limits(void) {
    g_autofree char *brackets = g_strnfill(MAX_JSON_DEPTH, '[');
    g_autofree char *deep = g_strconcat(START "'other':", brackets, NULL);
    assert_json_refused(deep, ERROR_TOO_LARGE, "nested");
    g_autofree char *letters = g_strnfill(MAX_JSON_TOKEN + 2 * WINDOW_MAX_PEEK, 'x');
    g_autofree char *lengthy = g_strconcat(START "'other':'", letters, "'," PROFILES, NULL);
    assert_json_refused(lengthy, ERROR_TOO_LARGE, "longer than 4 MiB");
}

static void test_other_json(void) {
    static const char *const cases[][2] = {
        {"{'metadata':{'n':1},'traceEvents':[{'ph':'X','ts':1}]}", "Chrome trace"},
        {"[{'name':'a;b','ph':'X','ts':1}]", "Chrome trace"},
        {"{'snapshot':{'meta':{}},'nodes':[1,2],'samples':[1]}", "heap snapshot"},
        {"{'meta':{'interval':1,'stackwalk':1},'shared':{'stringArray':[]}}", "Firefox"},
        {"{'dhatFileVersion':2}", "DHAT"},
        {"{'samples':[1,2],'nodes':[{'id':1}],'profiles':[{'name':'a'}]}", "not a profile"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = json_text(cases[i][0]);
        g_autoptr(json_t) document = json_loads(text->str, 0, NULL);
        g_autofree char *indented = json_dumps(document, JSON_INDENT(2));
        assert_refused(text, ERROR_UNKNOWN_FORMAT, cases[i][1]);
        assert_text_refused(indented, ERROR_UNKNOWN_FORMAT, cases[i][1]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json/syntax", test_syntax);
    g_test_add_func("/json/names-are-sanitised", test_names_are_sanitised);
    g_test_add_func("/json/limits", test_limits);
    g_test_add_func("/json/other-json", test_other_json);
    return g_test_run();
}
