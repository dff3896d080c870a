/* speedscope's sampled and evented files. */
#include "tests/unit/support/quoted_json.h"

#define SHARED "'shared':{'frames':[{'name':'a'},{'name':'b'}]}"
#define FILE_OF(profiles) "{" SHARED ",'profiles':[" profiles "]}"
#define SAMPLED(unit, samples, weights)                                                            \
    "{'unit':'" unit "','samples':[" samples "],'weights':[" weights "]}"
#define EVENT(type, frame, at) "{'type':'" type "','frame':" #frame ",'at':" #at "}"

static void test_py_spy(void) {
    const char *text =
        "{'profiles':[{'type':'sampled','name':'Process 7 Thread 8 \\'pool 1\\'','unit':'seconds',"
        "'startValue':0.0,'endValue':0.03,'samples':[[0,1],[],[0,1]],'weights':[0.01,0.01,0.01]},"
        "{'name':'Thread 9 \\'\\'','unit':'seconds','samples':[[0]],'weights':[0.01]}],"
        "'shared':{'frames':[{'name':'get','file':'/s/x/v.py','line':3,'col':null},"
        "{'name':'get','file':'/s/y/v.py','line':4}]},'exporter':'py-spy@0.4.2'}";
#define GET_X ";get (x/v.py)@/s/x/v.py(/s/x/v.py:3)"
    assert_json_reads_however_saved(text, "speedscope\ntime/nanoseconds " GET_X " 1 10000000\n"
                                          "time/nanoseconds pool 1;[no Python frame] 1 10000000\n"
                                          "time/nanoseconds pool 1" GET_X
                                          ";get (y/v.py)@/s/y/v.py(/s/y/v.py:4) 2 20000000\n");
    g_autoptr(Decoded) decoded = decode_json(text);
    const Profile *profile = decoded->profile;
    g_assert_cmpint(profile->threads.at[0].pid, ==, 7);
    g_assert_cmpint(profile->threads.at[0].tid, ==, 8);
    g_assert_cmpuint(profile->events.at[0].period, ==, 10000000);
    g_assert_cmpuint(profile->first_time, ==, 0); /* py-spy drops the idle time between samples */
}

static void test_rbspy(void) {
    g_autoptr(Decoded) decoded = decode_json(
        "{'profiles':[{'name':'rbspy profile - pid 7','unit':'seconds','startValue':0.0,"
        "'endValue':1.0,'samples':[[0],[0],[0]],'weights':[0.0,2.5,1e-6]}],'shared':{'frames':["
        "{'name':'sleep','file':'(unknown)','line':null}]},'exporter':'rbspy@0.45.0'}");
    assert_text(samples_text(decoded), "time -1 1 ;sleep 0\ntime -1 1 ;sleep 2500000000\n"
                                       "time -1 2500000001 ;sleep 1000\n");
    g_assert_cmpint(decoded->profile->threads.at[0].pid, ==, 7);
}

static void test_units(void) {
    /* clang-format off */
    assert_json_reads(
        FILE_OF(SAMPLED("nanoseconds", "[0]", "1") "," SAMPLED("microseconds", "[0]", "2") ","
                SAMPLED("milliseconds", "[0]", "3") "," SAMPLED("seconds", "[0]", "4") ","
                SAMPLED("bytes", "[0]", "9007199254740993") "," SAMPLED("none", "[0]", "6.0")),
        "speedscope\nbytes/bytes ;a 1 9007199254740993\nsamples/count ;a 6 6\n"
        "time/nanoseconds ;a 4 4003002001\n");
    assert_json_reads(FILE_OF(SAMPLED("none", "[0]", "2") "," SAMPLED("none", "[1]", "0.25")),
                      "speedscope\nweight/millionths ;a 1 2000000\nweight/millionths ;b 1 250000\n");
    /* clang-format on */
}

static void test_gap_between_samples(void) {
    g_autoptr(Decoded) decoded =
        decode_json(FILE_OF(SAMPLED("nanoseconds", "[0],[],[0,1]", "10,100,5")));
    assert_text(samples_text(decoded), "time -1 1 ;a 10\ntime -1 111 ;a;b 5\n");
}

static void test_events(void) {
    /* clang-format off */
    const char *text = FILE_OF(
        "{'type':'evented','name':'main','unit':'milliseconds','startValue':-10,'endValue':990,"
        "'events':[" EVENT("O", 0, -10) "," EVENT("O", 1, 0) "," EVENT("C", 1, 2.5) ","
        EVENT("C", 0, 2.5) "," EVENT("O", 1, 900) "]}");
    assert_json_reads_however_saved(text, "speedscope\ntime/nanoseconds main;a 10 10000000\n"
        "time/nanoseconds main;a;b 3 2500000\ntime/nanoseconds main;b 90 90000000\n");
    assert_json_reads(
        FILE_OF("{'unit':'none','endValue':7,'events':[" EVENT("O", 0, 0) "," EVENT("C", 0, 7) "]}"),
        "speedscope\nsamples/count ;a 7 7\n");
    /* clang-format on */
    g_autoptr(Decoded) decoded = decode_json(text);
    g_assert_cmpuint(sample_column(decoded, 13, COLUMN_TIME), ==, 910000001);
}

static void test_deep_stack(void) {
    g_autoptr(GString) text = g_string_new("{" SHARED ",'profiles':[{'weights':[1],'samples':[[");
    for (unsigned i = 0; i < 2 * MAX_STACK_DEPTH; i++)
        g_string_append(text, "0,");
    g_autoptr(Decoded) decoded = decode_json(g_string_append(text, "1]]}]}")->str);
    assert_warns(decoded, "deep-stacks", "100% of samples");
    g_autofree char *folded = folded_text(decoded->profile, NULL);
    assert_contains(folded, ";[truncated];a;");
    assert_contains(folded, ";a;b 1\n");
}

static void test_cut_keeps_whole_profiles(void) {
    g_autoptr(Decoded) decoded = decode_json(
        "{" SHARED ",'profiles':[" SAMPLED("none", "[0]", "3") ",{'samples':[[1]],'weights':[5,");
    assert_warns(decoded, "truncated", "3 samples are kept");
}

static void test_damage(void) {
    static const char *const cases[][2] = {
        {FILE_OF(SAMPLED("none", "[2]", "1")), "uses frame 2, but lists only 2"},
        {FILE_OF(SAMPLED("none", "[0]", "-1")), "negative"},
        {FILE_OF(SAMPLED("seconds", "[0]", "1e10")), "too large"},
        {FILE_OF(SAMPLED("none", "[0],[1]", "1")), "2 samples, but 1 weights"},
        {FILE_OF(SAMPLED("hours", "[0]", "1")), "`hours`"},
        {FILE_OF("{}"), "either samples or events"},
        {FILE_OF("{'events':[" EVENT("C", 0, 1) "]}"), "closes frame 0"},
        {FILE_OF("{'events':[" EVENT("O", 0, 1) "," EVENT("C", 1, 1) "]}"), "closes frame 1"},
        {FILE_OF("{'events':[" EVENT("O", 0, 2) "," EVENT("C", 0, 1) "]}"), "earlier"},
        {FILE_OF("{'events':[" EVENT("X", 0, 2) "]}"), "O or C"},
        {FILE_OF("{'startValue':3,'events':[" EVENT("O", 0, 2) "]}"), "startValue"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_json_refused(cases[i][0], ERROR_MALFORMED, cases[i][1]);
    assert_json_refused(FILE_OF(""), ERROR_NO_SAMPLES, "no samples");
    assert_json_refused(FILE_OF(SAMPLED("none", "[10000000]", "1")), ERROR_TOO_LARGE, "limit");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/speedscope/py-spy", test_py_spy);
    g_test_add_func("/speedscope/rbspy", test_rbspy);
    g_test_add_func("/speedscope/units", test_units);
    g_test_add_func("/speedscope/gap-between-samples", test_gap_between_samples);
    g_test_add_func("/speedscope/events", test_events);
    g_test_add_func("/speedscope/deep-stack", test_deep_stack);
    g_test_add_func("/speedscope/cut-keeps-whole-profiles", test_cut_keeps_whole_profiles);
    g_test_add_func("/speedscope/damage", test_damage);
    return g_test_run();
}
