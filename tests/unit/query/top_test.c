/* Totals by function, module and thread, over one profile or several. */
#include "server/query/top.h"

#include "tests/unit/support/decoding.h"
#include "tests/unit/support/model.h"

static void assert_top(const char *stacks, const char *by, const char *expected) {
    g_autoptr(Profile) profile = profile_of("cycles", stacks);
    SingleProfile single = single_profile(profile, NULL);
    g_autoptr(Top) top = top_build(&single.selection, &(Query){0}, by, NULL);
    assert_text(rows_text(top), expected);
}

static void test_recursion_counts_once(void) {
    assert_top("app;main;a;b;a;b 10\napp;main;a;a 3\nother;b 1", "function",
               "b 2 11 11\na 1 3 13\nmain 0 0 13\n");
}

static void test_namesakes_in_two_modules_stay_apart(void) {
    const char *stacks = "app;init;init@/lib/a.so;init 5\napp;init;init@/lib/a.so 2\nother;init 1";
    assert_top(stacks, "function", "init 2 6 8\ninit 1 2 7\n");
    assert_top(stacks, "name", "init 3 8 8\n");
    assert_top(stacks, "module", "app 2 6 8\na.so 1 2 7\n");
    assert_top(stacks, "comm", "app 2 7 7\nother 1 1 1\n");
}

static void test_cpus_come_from_single_samples(Writer *w) {
    writer_start_app(w);
    for (uint32_t i = 0; i < 3; i++) {
        w->cpu = i % 2 * 3;
        write_sample(w, (SampleSpec){.ip = APP, .period = 10 + i});
    }
    g_autoptr(Decoded) decoded = decode_writer(w);
    SingleProfile single = single_profile(decoded->profile, decoded->chunks);
    g_autoptr(Top) top = top_build(&single.selection, &(Query){0}, "cpu", NULL);
    assert_text(rows_text(top), "0 2 22 22\n3 1 11 11\n");
}

static void test_ratio_pairs_rows_by_name_and_module(void) {
    g_autoptr(Profile) work = profile_of("instructions", "app;f 30\napp;f@/lib/a.so 20\napp;g 10");
    g_autoptr(Profile) time = profile_of("cycles", "app;f 5\napp;f@/lib/a.so 40");
    SingleProfile above = single_profile(work, NULL), below = single_profile(time, NULL);
    g_autoptr(Top) top = top_build(&above.selection, &(Query){0}, "function", NULL);
    g_autoptr(Top) divisor = top_build(&below.selection, &(Query){0}, "function", NULL);
    top_divide(top, divisor);
    g_assert_cmpuint(top->rows.at[0].divisor->self, ==, 5);
    g_assert_cmpuint(top->rows.at[1].divisor->self, ==, 40);
    g_assert_null(top->rows.at[2].divisor);
}

typedef struct {
    Selection selection;
    const Profile *profiles[3];
} Several;

static const Profile *load(Selection *selection, unsigned index, G_GNUC_UNUSED Detail detail,
                           G_GNUC_UNUSED GError **error) {
    return ((Several *)selection)->profiles[index];
}

static void test_profiles_are_summed_by_name(void) {
    g_autoptr(Profile) newest = profile_of("cycles:u", "app;main;a 5");
    g_autoptr(Profile) unrelated = profile_of("branches", "app;main;a 100");
    g_autoptr(Profile) oldest = profile_of("cycles:ppp", "app;b 1\napp;main;a 2");
    Several several = {.selection = {.count = 3, .load = load},
                       .profiles = {newest, unrelated, oldest}};
    g_autoptr(Top) top = top_build(&several.selection, &(Query){0}, "function", NULL);
    assert_text(rows_text(top), "a 2 7 7\nb 1 1 1\nmain 0 0 7\n");
    g_assert_cmpuint(top->coverage.profiles, ==, 2);
    g_assert_cmpuint(top->coverage.skipped, ==, 1);
    g_assert_cmpuint(top->coverage.weight, ==, 8);
}

static void test_sum_that_overflows_is_refused(void) {
    g_autoptr(Profile) heavy = profile_of("cycles", "app;main 9000000000000000000");
    Several several = {.selection = {.count = 2, .load = load}, .profiles = {heavy, heavy}};
    g_autoptr(GError) error = NULL;
    g_assert_null(top_build(&several.selection, &(Query){0}, "function", &error));
    g_assert_error(error, STACKYARD_ERROR, ERROR_BAD_SELECTION);
}

static void test_unknown_event_lists_the_choices(void) {
    g_autoptr(Profile) profile = profile_of("cycles", "app;main 1");
    SingleProfile single = single_profile(profile, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(top_build(&single.selection, &(Query){.event = "cyc1es"}, "function", &error));
    g_assert_error(error, STACKYARD_ERROR, ERROR_BAD_PARAMETER);
    assert_contains(error->message, "cycles");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/top/recursion-counts-once", test_recursion_counts_once);
    g_test_add_func("/top/namesakes-in-two-modules-stay-apart",
                    test_namesakes_in_two_modules_stay_apart);
    add_writer_test("/top/cpus-come-from-single-samples", test_cpus_come_from_single_samples);
    g_test_add_func("/top/ratio-pairs-rows-by-name-and-module",
                    test_ratio_pairs_rows_by_name_and_module);
    g_test_add_func("/top/profiles-are-summed-by-name", test_profiles_are_summed_by_name);
    g_test_add_func("/top/sum-that-overflows-is-refused", test_sum_that_overflows_is_refused);
    g_test_add_func("/top/unknown-event-lists-the-choices", test_unknown_event_lists_the_choices);
    return g_test_run();
}
