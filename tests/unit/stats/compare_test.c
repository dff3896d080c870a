/* The matrices that a comparison collects from profiles. */
#include "server/stats/compare.h"

#include "tests/unit/support/model.h"

typedef struct {
    Selection selection;
    const char *const *texts;
    Profile *loaded;
} Written;

static const Profile *load_text(Selection *selection, unsigned index, G_GNUC_UNUSED Detail detail,
                                G_GNUC_UNUSED GError **error) {
    Written *self = (Written *)selection;
    g_clear_pointer(&self->loaded, profile_free);
    return self->loaded = profile_of("cycles", self->texts[index]);
}

/* `texts` has two runs of the baseline, then two of the candidate. */
static Comparison *compare_texts(const char *const *texts, const double *divisors, bool by_share) {
    Written base = {{2, load_text}, texts}, candidate = {{2, load_text}, texts + 2};
    Query query = {0};
    Comparison *comparison = compare((Side){&base.selection, &query, divisors},
                                     (Side){&candidate.selection, &query}, by_share, NULL);
    profile_free(base.loaded);
    profile_free(candidate.loaded);
    return comparison;
}

static uint32_t column_named(const Comparison *comparison, const char *name) {
    uint32_t column = 1;
    while (!g_str_equal(comparison_name(comparison, column), name))
        g_assert_cmpuint(++column, <, comparison->experiment.columns);
    return column;
}

static const char *const recursive[] = {
    "app;main;a;b;a 10\napp;main;a 20\napp;main;b 40",
    "app;main;c 60",
    "app;main;a;b;a;b 100\napp;main 300",
    "app;main;b;a 200",
};

static void test_a_stack_counts_once(void) {
    g_autoptr(Comparison) comparison = compare_texts(recursive, NULL, false);
    const Build *base = &comparison->experiment.base,
                *candidate = &comparison->experiment.candidate;
    uint32_t a = column_named(comparison, "a"), b = column_named(comparison, "b");
    g_assert_cmpfloat(run_value(&base->self.at[0], a), ==, 30);
    g_assert_cmpfloat(run_value(&base->inclusive.at[0], a), ==, 30);
    g_assert_cmpfloat(run_value(&base->inclusive.at[0], b), ==, 50);
    g_assert_cmpfloat(run_value(&base->inclusive.at[1], b), ==, 0);
    g_assert_cmpfloat(run_value(&candidate->inclusive.at[0], a), ==, 100);
    g_assert_cmpfloat(run_value(&candidate->inclusive.at[0], TOTAL_COLUMN), ==, 400);
    Weights weights = comparison->weights.at[b];
    g_assert_cmpmem(&weights, sizeof weights, (&(Weights){40, 100, 50, 300}), sizeof weights);
    g_assert_cmpfloat(base->self.at[0].quantum, ==, 10);
}

static void test_paths_hold_the_measure(void) {
    g_autoptr(Comparison) comparison = compare_texts(recursive, (double[]){10, 2}, false);
    double before = 0, after = 0;
    for (uint32_t i = 0; i < comparison->experiment.paths.count; i++) {
        before += comparison->experiment.paths.at[i].before;
        after += comparison->experiment.paths.at[i].after;
    }
    g_assert_cmpfloat(before, ==, (7 + 30) / 2.0);
    g_assert_cmpfloat(before, ==, comparison->judgement.total.before);
    g_assert_cmpfloat(after, ==, 300);
}

static void test_shares_have_a_certain_total(void) {
    g_autoptr(Comparison) comparison = compare_texts(recursive, NULL, true);
    const Change *total = &comparison->judgement.total;
    g_assert_cmpint(total->verdict, ==, VERDICT_NOISE);
    g_assert_cmpfloat(total->after, ==, 1);
    g_assert_cmpfloat(total->high, ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compare/a-stack-counts-once", test_a_stack_counts_once);
    g_test_add_func("/compare/paths-hold-the-measure", test_paths_hold_the_measure);
    g_test_add_func("/compare/shares-have-a-certain-total", test_shares_have_a_certain_total);
    return g_test_run();
}
