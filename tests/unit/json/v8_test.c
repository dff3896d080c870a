/* V8's CPU and heap profiles. */
#include "tests/unit/support/quoted_json.h"

#define FRAME(name, url, line)                                                                     \
    "'callFrame':{'functionName':'" name "','url':'" url "','lineNumber':" #line                   \
    ",'columnNumber':4}"
#define ROOT_FRAME FRAME("(root)", "", -1)
#define WORK_FRAME FRAME("work", "file:///my%20app/a.js", 0)
#define WORK(line) ";JS:work /my app/a.js:1:5@/my app/a.js(/my app/a.js:" #line ")"
/* clang-format off */
#define NODES                                                                                      \
    "'nodes':[{'id':1," ROOT_FRAME ",'children':[7,3]},"                                           \
    "{'id':3," FRAME("(idle)", "", -1) ",'hitCount':1},"                                           \
    "{'id':7," WORK_FRAME ",'hitCount':2}]"
/* clang-format on */
#define TIMED NODES ",'startTime':1000,'endTime':1070,'samples':[7,3,7],'timeDeltas':[10,20,30]"
#define TIMED_READING                                                                              \
    "cpuprofile\nwall/nanoseconds ;(idle) 1 30000\nwall/nanoseconds " WORK(1) " 2 30000\n"

static void assert_times(const Decoded *decoded, const char *expected) {
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < decoded->samples->len; i++)
        g_string_append_printf(text, "%u+%u ",
                               (unsigned)sample_column(decoded, i, COLUMN_TIME) / 1000,
                               (unsigned)sample_column(decoded, i, COLUMN_WEIGHT) / 1000);
    assert_text(g_string_free(text, FALSE), expected);
}

static void test_samples_last_until_the_next(void) {
    assert_json_reads_however_saved("{" TIMED "}", TIMED_READING);
    assert_json_reads("{'profile':{" TIMED "}}", TIMED_READING);
    g_autoptr(Decoded) decoded = decode_json("{" TIMED "}");
    assert_times(decoded, "1010+20 1030+30 1060+10 ");
}

static void test_negative_deltas(void) {
    g_autoptr(Decoded) decoded = decode_json(
        "{'timeDeltas':[10,30,-25],'samples':[7,7,3],'startTime':100,'endTime':150," NODES "}");
    assert_times(decoded, "110+5 115+25 140+10 ");
    assert_text(folded_text(decoded->profile, NULL),
                ";(idle) 25000\n;JS:work /my app/a.js:1:5 15000\n");
}

static void test_anonymous_functions_and_namesakes(void) {
    /* clang-format off */
    assert_json_reads(
        "{'nodes':[{'id':2,'parent':1,'hitCount':1," FRAME("", "a", 1) "},"
        "{'id':3,'parent':1,'hitCount':2," FRAME("", "a", 2) "},"
        "{'id':4,'parent':3,'hitCount':3," FRAME("f", "a", 3) "},"
        "{'id':5,'parent':3,'hitCount':4," FRAME("f", "b", 3) "},"
        "{'id':6,'parent':1,'hitCount':5," FRAME("(garbage collector)", "", -1) "},"
        "{'id':1," ROOT_FRAME "}]}",
        "cpuprofile\n"
        "samples/count ;(garbage collector) 5 5\n"
        "samples/count ;JS: a:2:5@a(a:2) 1 1\n"
        "samples/count ;JS: a:3:5@a(a:3) 2 2\n"
        "samples/count ;JS: a:3:5@a(a:3);JS:f a:4:5@a(a:4) 3 3\n"
        "samples/count ;JS: a:3:5@a(a:3);JS:f b:4:5@b(b:4) 4 4\n");
    /* clang-format on */
}

static void test_position_ticks(void) {
#define TICKED                                                                                     \
    "'nodes':[{'id':1," WORK_FRAME                                                                 \
    ",'hitCount':7,'positionTicks':[{'line':3,'ticks':4},{'line':9,'ticks':2}]}]"
    const char *counts = "cpuprofile\nsamples/count " WORK(1) " 1 1\nsamples/count " WORK(
        3) " 4 4\nsamples/count " WORK(9) " 2 2\n";
    assert_json_reads_however_saved("{" TICKED "}", counts);
    assert_json_reads("{" TICKED ",'samples':[1,1,1,1,1,1,1]}", counts);
    assert_json_reads(
        "{" TICKED ",'samples':[1,1,1,1,1,1],'timeDeltas':[1,1,1,1,1,1],'endTime':7}",
        "cpuprofile\nwall/nanoseconds " WORK(3) " 4 4000\nwall/nanoseconds " WORK(9) " 2 2000\n");
}

/* The first array is longer than what recognition sees, and than what is held in memory. */
static void test_long_arrays_first(void) {
    g_autoptr(GString) text = g_string_new("{'samples':[3");
    for (unsigned i = 0; i < 140000; i++)
        g_string_append(text, i % 7 ? ",7" : ",3");
    g_string_append(text, "],'timeDeltas':[5");
    for (unsigned i = 0; i < 140000; i++)
        g_string_append(text, i % 7 == 1 ? ",9" : ",2");
    assert_json_reads(g_string_append(text, "]," NODES "}")->str,
                      "cpuprofile\nwall/nanoseconds ;(idle) 20001 180002000\n"
                      "wall/nanoseconds " WORK(1) " 120000 239998000\n");
}

static void test_cut_cpu_profile(void) {
    g_autoptr(Decoded) in_deltas =
        decode_json("{" NODES ",'endTime':900,'samples':[7,3,7],'timeDeltas':[10,20,3");
    assert_warns(in_deltas, "truncated", "2 samples are kept");
    assert_times(in_deltas, "10+20 30+0 ");
    g_autoptr(Decoded) in_samples = decode_json("{" NODES ",'samples':[7,");
    assert_warns(in_samples, "truncated", "3 samples are kept");
}

static void test_damaged_cpu_profile(void) {
    static const char *const cases[][2] = {
        {"{" NODES ",'samples':[8]}", "node 8"},
        {"{" NODES ",'samples':[7,7],'timeDeltas':[1]}", "2 samples, but 1 timeDeltas"},
        {"{" NODES ",'samples':[7],'timeDeltas':[1e300]}", "out of range"},
        {"{" NODES ",'samples':[7,null]}", "a value in samples is not a whole number"},
        {"{'nodes':[{'id':1," ROOT_FRAME ",'children':[1]}]}", "cycle"},
        {"{'nodes':[{'id':1," ROOT_FRAME ",'children':[2]}]}", "a node is missing"},
        {"{'nodes':[{'id':1," ROOT_FRAME "},{'id':1}]}", "that of another"},
        {"{'nodes':[{'id':1," ROOT_FRAME ",'children':[2]},{'id':2,'parent':3}]}", "two parents"},
        {"{'timeDeltas':[]}", "no nodes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_json_refused(cases[i][0], ERROR_MALFORMED, cases[i][1]);
    assert_json_refused("{'nodes':[{'id':1," ROOT_FRAME "}],'samples':[],'timeDeltas':[]}",
                        ERROR_NO_SAMPLES, "no samples");
}

static void test_heap_profile(void) {
    /* clang-format off */
    assert_json_reads_however_saved(
        "{'samples':[{'nodeId':2},{'nodeId':2},{'nodeId':9}],"
        "'head':{'id':1," ROOT_FRAME ",'selfSize':0,'children':["
        "{'selfSize':4096,'id':2," WORK_FRAME ",'children':["
        "{'selfSize':5000000000," FRAME("push", "", -1) "}]}]}}",
        "heapprofile\n"
        "inuse_space/bytes " WORK(1) " 2 4096\n"
        "inuse_space/bytes " WORK(1) ";push 1 5000000000\n");
    /* clang-format on */
    assert_json_reads("{'head':{'selfSize':1,'callFrame':{'scriptId':'8'},'children':["
                      "{'selfSize':2,'callFrame':{'scriptId':9}}]}}",
                      "heapprofile\ninuse_space/bytes ;(anonymous in script 8) 1 1\n"
                      "inuse_space/bytes ;(anonymous in script 8);(anonymous in script 9) 1 2\n");
    g_autoptr(Decoded) decoded = decode_json("{'head':{'selfSize':8," WORK_FRAME "}}");
    g_assert_true(decoded->profile->events.at[0].is_level);
    assert_json_refused("{'head':{'selfSize':0," ROOT_FRAME "}}", ERROR_NO_SAMPLES,
                        "--heap-prof-interval");
    assert_json_refused("{'head':{" ROOT_FRAME ",'selfSize':-1}}", ERROR_MALFORMED, "negative");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/v8/samples-last-until-the-next", test_samples_last_until_the_next);
    g_test_add_func("/v8/negative-deltas", test_negative_deltas);
    g_test_add_func("/v8/anonymous-and-namesakes", test_anonymous_functions_and_namesakes);
    g_test_add_func("/v8/position-ticks", test_position_ticks);
    g_test_add_func("/v8/long-arrays-first", test_long_arrays_first);
    g_test_add_func("/v8/cut-cpu-profile", test_cut_cpu_profile);
    g_test_add_func("/v8/damaged-cpu-profile", test_damaged_cpu_profile);
    g_test_add_func("/v8/heap-profile", test_heap_profile);
    return g_test_run();
}
