/* Other tools' files that are refused by name. tests/api/refusals.test.js runs the real tools. */
#include "tests/unit/support/foreign.h"

#define STACKS "main;a 1\nmain;b 2\n"

/* Whole stacks follow each, to show that the refusal comes before the guess at folded text. */
static void test_text(void) {
    static const char *const cases[][2] = {
        {"# callgrind format\nversion: 1\n", "callgrind"},
        {"version: 1\ncreator: valgrind\nevents: Ir\n", "callgrind"},
        {"events: Ticks\nfl=a.py\nfn=main\n", "callgrind"},
        {"version: 1\ncreator: xdebug 3.2.0\nevents: Time\n", "Xdebug"},
        {"cmd: ./app\nevents: Ir\nfl=a.c\nfn=main\n", "cachegrind"},
        {"desc: (none)\ncmd: ./app\ntime_unit: i\n", "massif"},
        {"Flat profile:\n", "gprof"},
        {"goroutine profile: total 4\n", "debug="},
        {"heap profile: 1: 8 [2: 16] @ heap/1048576\n", "debug="},
        {"--- mutex:\ncycles/second=1000\n", "debug="},
        {"goroutine 1 [running]:\n", "goroutines"},
        {"v8-version,11,3\n", "--cpu-prof"},
        {"#\n# Samples: 9  of event 'cycles'\n# Event count (approx.): 90\n", "perf report"},
        {"    11.52%  app  libc.so.6  [.] memcpy\n", "perf report"},
        {"<?xml version=\"1.0\"?>\n<svg version=\"1.1\">\n", "flame graph"},
        {"<!DOCTYPE html>\n", "HTML"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_append(g_string_new(cases[i][0]), STACKS);
        assert_refused(text, ERROR_UNKNOWN_FORMAT, cases[i][1]);
        g_autoptr(GString) wide = utf16_of(text->str, false);
        assert_refused(wide, ERROR_UNKNOWN_FORMAT, cases[i][1]);
        g_string_replace(text, "\n", "\r\n", 0);
        assert_refused(g_string_prepend(text, "\xef\xbb\xbf\r\n"), ERROR_UNKNOWN_FORMAT,
                       cases[i][1]);
    }
}

#define BYTES(literal) (literal), sizeof(literal) - 1

static void test_binary(void) {
    static const struct {
        const char *bytes;
        size_t size;
        const char *name;
    } cases[] = {
        {BYTES("\xfb\x29\3\xfa\1x"), "pstats"},
        {BYTES("{(\3\0\0\0s"), "pstats"},
        {BYTES("go 1.22 trace\0\0\0\1"), "Go execution trace"},
        {BYTES("go 1.5 trace\0\0\0\0\1"), "Go execution trace"},
        {BYTES("gmon\1\0\0\0"), "gmon.out"},
        {BYTES("JAVA PROFILE 1.0.2\0\0\0\0\10"), "hprof"},
        {BYTES("memray\0\13\0\0\0"), "memray"},
        {BYTES("Nettrace\x14\0\0\0"), "dotnet-trace"},
        {BYTES("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\20'"), "gperftools"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) data = g_string_new_len(cases[i].bytes, (gssize)cases[i].size);
        assert_refused(data, ERROR_UNKNOWN_FORMAT, cases[i].name);
    }
}

static void test_profiles_that_resemble_them(void) {
    const char *totals = " Performance counter stats for 'app':\n 0.5 seconds time elapsed\n";
    assert_text_refused(totals, ERROR_UNKNOWN_FORMAT, "perf stat");
    g_autofree char *with_stacks = g_strconcat(totals, STACKS, NULL);
    assert_reads(with_stacks, "folded\nsamples/count ;main;a 1 1\nsamples/count ;main;b 2 2\n");
    assert_reads("gmon;a 1\n", "folded\nsamples/count ;gmon;a 1 1\n");
    assert_reads("<main>;a 1\n", "folded\nsamples/count ;<main>;a 1 1\n");
    assert_reads("goroutine 1 [running];a 1\n",
                 "folded\nsamples/count ;goroutine 1 [running];a 1 1\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/refusals/text", test_text);
    g_test_add_func("/refusals/binary", test_binary);
    g_test_add_func("/refusals/profiles-that-resemble-them", test_profiles_that_resemble_them);
    return g_test_run();
}
