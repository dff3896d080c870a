/* Folded stacks. */
#include "tests/unit/support/foreign.h"

static void test_stacks(void) {
    assert_reads_however_saved("main;parse 3\n"
                               "main;draw (ui.py:7) 2\n"
                               ";main;parse 4.0\n"
                               "main 1\n"
                               "main;idle 0\n",

                               "folded\n"
                               "samples/count ;main 1 1\n"
                               "samples/count ;main;draw (ui.py:7) 2 2\n"
                               "samples/count ;main;parse 7 7\n");
}

static void test_no_frames(void) {
    assert_reads(" 2\na;b 1\n", "folded\nsamples/count ;[unknown] 2 2\nsamples/count ;a;b 1 1\n");
}

static void test_lone_carriage_returns(void) {
    assert_text_refused("a;b 1\ra;c 2\r", ERROR_MALFORMED, "carriage return");
    assert_text_refused("a;b 1\ra;c 2\n", ERROR_MALFORMED, "carriage return");
    assert_reads("wait\rdone\na;b 1\n", "folded\nsamples/count ;a;b 1 1\n");
}

static void test_comments(void) {
    assert_reads("# mode: wall 1\n"
                 "#x;main 2\n"
                 "12:00:01\n",

                 "folded\n"
                 "samples/count ;#x;main 2 2\n");
}

static void test_sentences_above_the_stacks(void) {
    assert_reads("Profiling process 812\n"
                 "Total: 9\n"
                 "GC thread 4\n"
                 "GC thread;mark 5\n",

                 "folded\n"
                 "samples/count ;GC thread 4 4\n"
                 "samples/count ;GC thread;mark 5 5\n"
                 "skipped 2 from 1\n");
}

static void test_skipped_lines(void) {
    assert_reads("a;b 1\n"
                 "\n"
                 "took 1.5\n"
                 "a;b 2\n"
                 "a;b -1\n"
                 "a;b 3\n",

                 "folded\n"
                 "samples/count ;a;b 6 6\n"
                 "skipped 2 from 3\n");
    assert_text_refused("a;b 1\n"
                        "no\n"
                        "nor this\n",
                        ERROR_MALFORMED, "2 of its 3 lines");
}

static void test_differences_and_overflow(void) {
    assert_text_refused("a;b 1 2\n"
                        "a;c 3 0\n",
                        ERROR_MALFORMED, "two counts");
    assert_text_refused("a;b 9223372036854775807\n"
                        "a;c 1\n",
                        ERROR_MALFORMED, "2^63");
}

static void test_long_first_line(void) {
    g_autofree char *name = g_strnfill(1000, 'f');
    g_autoptr(GString) text = g_string_new("Saved for later\n");
    for (unsigned i = 0; i < 700; i++)
        g_string_append_printf(text, "%s;", name);
    g_autoptr(Decoded) decoded =
        decode_bytes(g_string_append(text, "leaf 5\n"), (DecodeOptions){0});
    g_assert_no_error(decoded->error);
    assert_text(events_text(decoded->profile), "samples 5 5\n");
    g_assert_cmpuint(decoded->profile->stacks.count, ==, 1 + 701);
}

static void test_fractions(void) {
    assert_text_refused("a;b 0.5\na;c 1.25\n", ERROR_MALFORMED, "line 1 has 0.5; scale fractional");
    assert_text_refused("a;b 1\na;c 2\na;d 1,5\n", ERROR_MALFORMED, "line 3 has 1,5");
    assert_text_refused("a;b 1.23457e+06", ERROR_MALFORMED, "line 1 has 1.23457e+06");
}

static void test_mangled_names(void) {
    assert_reads("_start;libshop.so`_ZN4shop3runEv;_ZN4shop4Cart5totalEv_[k] 1\n"
                 "_start;libshop.so`_ZN4shop3runEi;_ZN4shop4Cart5totalEi_[k] 2\n"
                 "_Zero;_RNvCs1234_4shop5total;a$b 4\n",

                 "folded\n"
                 "samples/count ;_Zero;shop::total;a$b 4 4\n"
                 "samples/count ;_start;libshop.so`shop::run;shop::Cart::total_[k] 3 3\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/folded/stacks", test_stacks);
    g_test_add_func("/folded/no-frames", test_no_frames);
    g_test_add_func("/folded/lone-carriage-returns", test_lone_carriage_returns);
    g_test_add_func("/folded/comments", test_comments);
    g_test_add_func("/folded/sentences-above-the-stacks", test_sentences_above_the_stacks);
    g_test_add_func("/folded/skipped-lines", test_skipped_lines);
    g_test_add_func("/folded/differences-and-overflow", test_differences_and_overflow);
    g_test_add_func("/folded/long-first-line", test_long_first_line);
    g_test_add_func("/folded/fractions", test_fractions);
    g_test_add_func("/folded/mangled-names", test_mangled_names);
    return g_test_run();
}
