/* heaptrack's files. */
#include "tests/unit/support/foreign.h"

#define HEAD "v 10400 3\nX ./app\nI 1000 5e26b8\n"
#define END "\n# strings: 3\n# ips: 2\n"
#define TRACES "i 10 1 2\nt 1 0\ni 20 1 3\nt 2 1\n"
/* Trace 1 is main, and trace 2 is main;grow. */
#define TABLES "s 4 /app\ns 4 main\ns 4 grow\n" TRACES
#define UNSIZED_TABLES "s /app\ns main\ns grow\n" TRACES
#define EVENTS "a 10 1\n+ 0\na 100 2\n+ 1\n- 1\n"

static Decoded *decode_text(const char *text) {
    g_autoptr(GString) data = g_string_new(text);
    return decode_bytes(data, (DecodeOptions){0});
}

static void test_versions(void) {
    const char *expected = "heaptrack\n"
                           "alloc_objects/count ;main@/app 1 1\n"
                           "alloc_objects/count ;main@/app;grow@/app 1 1\n"
                           "alloc_space/bytes ;main@/app 1 16\n"
                           "alloc_space/bytes ;main@/app;grow@/app 1 256\n"
                           "inuse_objects/count ;main@/app 1 1\n"
                           "inuse_space/bytes ;main@/app 1 16\n"
                           "peak_objects/count ;main@/app 1 1\n"
                           "peak_objects/count ;main@/app;grow@/app 1 1\n"
                           "peak_space/bytes ;main@/app 1 16\n"
                           "peak_space/bytes ;main@/app;grow@/app 1 256\n";
    assert_reads_however_saved(HEAD "A\nS leak:grow\n" TABLES EVENTS "c 5\nR 9\n" END, expected);
    assert_reads("v 10100 2\nX ./app\nI 1000 5e26b8\n" UNSIZED_TABLES EVENTS END, expected);
    assert_reads("v 10200\nX ./app\n" UNSIZED_TABLES "a 10 1\n+ 0\na 100 2\n+ 1\n- 1 1\n" END,
                 expected);
    assert_reads("X ./app\n" UNSIZED_TABLES "- 77\n+ 10 1 a0\n+ 100 2 b0\n- b0\n- b0\n" END,
                 expected);
    assert_text_refused("v 20000 4\nX ./app\n", ERROR_UNKNOWN_FORMAT, "file version 4");
}

static void test_frames(void) {
    g_autoptr(GString) data = g_string_new(
        HEAD "s 4 /app\ns 4 main\ns 3 a.c\ns 5 inner\ns 6 middle\ns 9 /lib/x.so\n"
             "s 1b operator new(unsigned long)\n"
             "i 10 1 4 3 a 5 3 14 2 3 1e\nt 1 0\ni 20 6\nt 2 1\ni 30 6 7\nt 3 2\nt 0 3\n"
             "a 8 3\n+ 0\na 9 4\n+ 1\na 7 0\n+ 2\nc 1\n" END);
    g_autofree char *reading = reading_of(data);
#define CALLERS "main@/app(a.c:30)+middle@/app(a.c:20)+inner@/app(a.c:10);[x.so]@/lib/x.so"
    assert_contains(reading, "alloc_space/bytes ;" CALLERS " 1 8\n");
    assert_contains(reading, "alloc_space/bytes ;" CALLERS ";[unknown] 1 9\n");
    assert_contains(reading, "alloc_space/bytes ;[unknown] 1 7\n");
}

static void test_times(void) {
    g_autoptr(Decoded) decoded =
        decode_text(HEAD TABLES "a 10 2\n+ 0\nc a\n+ 0\n+ 0\nc 3\nc 14\n- 0\n- 0\nc 1e\n" END);
    assert_text(events_text(decoded->profile),
                "alloc_space 2 48\nalloc_objects 2 3\ninuse_space 1 16\ninuse_objects 1 1\n"
                "peak_space 1 48\npeak_objects 1 3\n");
    g_autofree char *samples = samples_text(decoded);
    assert_contains(samples, "alloc_space -1 1 ;main;grow 16\n");
    assert_contains(samples, "alloc_space -1 10000001 ;main;grow 32\n");
    assert_contains(samples, "peak_space -1 10000001 ;main;grow 48\n");
    assert_contains(samples, "inuse_space -1 30000001 ;main;grow 16\n");
    const Profile *profile = decoded->profile;
    g_assert_cmpuint(profile->last_time - profile->first_time, ==, 30000000);
    g_assert_cmpuint(profile->default_event, ==, profile_find_event(profile, "peak_space"));
    for (uint32_t i = 0; i < profile->events.count; i++)
        g_assert_cmpint(profile->events.at[i].is_level, ==, i >= 2 && i < 6);
    g_assert_cmpuint(profile->warnings.count, ==, 0);
}

/* The model copies the whole heap at every new peak. */
static void test_peak_against_a_model(void) {
    enum {
        SITES = 9
    };
    for (uint32_t seed = 0; seed < 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = g_string_new(HEAD);
        for (unsigned i = 1; i <= SITES; i++)
            g_string_append_printf(text, "s 2 f%u\ni %u 0 %u\nt %u 0\na %u %u\n", i, i, i, i, i, i);
        unsigned live[SITES + 1] = {0}, at_peak[SITES + 1] = {0}, total = 0, peak = 0;
        for (unsigned step = 0; step < 500; step++) {
            unsigned size = (unsigned)g_rand_int_range(random, 1, SITES + 1);
            bool frees = live[size] && g_rand_int_range(random, 0, 500) < (int)step + 100;
            g_string_append_printf(text, "%c %u\n", frees ? '-' : '+', size - 1);
            live[size] += frees ? -size : size;
            total += frees ? -size : size;
            if (total > peak)
                memcpy(at_peak, live, sizeof live);
            peak = MAX(peak, total);
        }
        g_autoptr(GString) expected = g_string_new(NULL);
        for (unsigned i = 1; i <= SITES; i++)
            if (at_peak[i])
                g_string_append_printf(expected, ";f%u %u\n", i, at_peak[i]);
        g_autoptr(Decoded) decoded = decode_text(g_string_append(text, "c 1\n" END)->str);
        assert_text(folded_text(decoded->profile, "peak_space"), expected->str);
    }
}

static void test_every_cut(void) {
    const char *whole = HEAD TABLES EVENTS "c 5\nR 9\n" END;
    const char *first = strstr(whole, "+ 0\n") + 4, *last = strstr(whole, "# ips:") + 6;
    for (const char *end = whole + 1; end < last; end++) {
        g_autofree char *text = g_strndup(whole, (size_t)(end - whole));
        g_autoptr(Decoded) decoded = decode_text(text);
        if (end >= first)
            assert_warns(decoded, "truncated", "need not be leaks");
        else if (end >= whole + strlen(HEAD))
            g_assert_error(decoded->error, STACKYARD_ERROR, ERROR_MALFORMED);
    }
}

static void test_killed_program(void) {
    g_autoptr(Decoded) decoded = decode_text(HEAD TABLES "c 5\nR 9\n" EVENTS END);
    assert_warns(decoded, "truncated", "killed or crashes: inuse_space");
    assert_text_refused("\n# strings: 0\n# ips: 0\n", ERROR_NO_SAMPLES, "killed early");
}

static void test_damage(void) {
    static const char *const lines[] = {
        "+ 2",   "- 1",   "+ x",  "a 1 3",     "a 1", "t 3 0",   "t 1 3",
        "i 1 4", "s x y", "c -1", "i 1 1 2 3", "? 1", "garbage", "a 7fffffffffffffff 1\n+ 2",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *text = g_strconcat(HEAD TABLES EVENTS, lines[i], "\n+ 1\nc 5\n" END, NULL);
        g_autoptr(Decoded) decoded = decode_text(text);
        assert_warns(decoded, "truncated", "is damaged at line 1");
        assert_text(folded_text(decoded->profile, "alloc_space"), ";main 16\n;main;grow 256\n");
    }
    assert_text_refused(HEAD TABLES EVENTS END HEAD TABLES EVENTS END, ERROR_MALFORMED,
                        "one at a time");
}

static void test_raw(void) {
    assert_text_refused("v 10400 3\nx 4 /app\nX ./app\nI 1000 5e26b8\nm 1 -\n",
                        ERROR_UNKNOWN_FORMAT, "heaptrack_interpret");
}

static void test_command(void) {
    g_autoptr(Decoded) decoded = decode_text(
        "v 10400 3\nX sh -c a\nx = 1\n+ 5 --password=hunter2\nI 1000 5e26b8\n" TABLES EVENTS
        "c 1\n" END);
    g_assert_cmpstr(profile_text(decoded->profile, decoded->profile->command), ==,
                    "sh -c a x = 1 + 5 --password=***");
    g_assert_cmpuint(decoded->profile->warnings.count, ==, 0);
}

static Decoded *decode_chain(const char *before) {
    g_autoptr(GString) text = g_string_new(HEAD TABLES);
    for (unsigned caller = 2; caller < 62; caller++)
        g_string_append_printf(text, "t 2 %x\n", caller);
    g_string_append_printf(text, "%sa 8 3e\n+ %d\nc 1\n" END, before, *before ? 1 : 0);
    return decode_text(text->str);
}

static void test_stacks_at_the_limit(void) {
    g_autoptr(Decoded) cut = decode_chain("");
    g_autofree char *stack = folded_text(cut->profile, NULL);
    assert_contains(stack, ";[truncated];main;grow;");
    assert_warns(cut, "deep-stacks", "100% of allocations");
    g_autoptr(Decoded) whole = decode_chain("a 1 2\n");
    g_assert_cmpuint(whole->profile->warnings.count, ==, 0);
}

static void test_unnamed_share_counts_allocations(void) {
    g_autoptr(GString) text = g_string_new(HEAD TABLES "i 30 1\nt 3 1\na 8 3\n+ 0\na 8 2\n");
    for (unsigned i = 0; i < 9; i++)
        g_string_append(text, "+ 1\n");
    g_autoptr(Decoded) decoded = decode_text(g_string_append(text, "c 1\n" END)->str);
    assert_warns(decoded, "missing-symbols", "10% of");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/heaptrack/versions", test_versions);
    g_test_add_func("/heaptrack/frames", test_frames);
    g_test_add_func("/heaptrack/times", test_times);
    g_test_add_func("/heaptrack/peak-against-a-model", test_peak_against_a_model);
    g_test_add_func("/heaptrack/every-cut", test_every_cut);
    g_test_add_func("/heaptrack/killed-program", test_killed_program);
    g_test_add_func("/heaptrack/damage", test_damage);
    g_test_add_func("/heaptrack/raw", test_raw);
    g_test_add_func("/heaptrack/command", test_command);
    g_test_add_func("/heaptrack/stacks-at-the-limit", test_stacks_at_the_limit);
    g_test_add_func("/heaptrack/unnamed-share", test_unnamed_share_counts_allocations);
    return g_test_run();
}
