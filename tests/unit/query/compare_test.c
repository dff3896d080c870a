/* Verdicts on runs that are written out, and their error rates on runs that are simulated. */
#include "server/stats/compare.h"

#include <math.h>

#include "tests/unit/support/model.h"

enum {
    PERIOD = 1000,
    MOST_RUNS = 10
};

/* Runs of one profile's functions: each has its own samples of each function. */
typedef struct {
    Selection selection;
    Profile *profile;
    const uint32_t *samples;
} Recorded;

static Profile *profile_with_functions(unsigned count) {
    g_autoptr(GString) lines = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(lines, "%sapp;f%u 1", i ? "\n" : "", i);
    return profile_of("cycles", lines->str);
}

static const Profile *load_run(Selection *selection, unsigned index, G_GNUC_UNUSED Detail detail,
                               G_GNUC_UNUSED GError **error) {
    Recorded *self = (Recorded *)selection;
    Event *event = &self->profile->events.at[0];
    event->samples = event->weight = 0;
    for (uint32_t i = 0; i < self->profile->tallies.count; i++) {
        Tally *tally = &self->profile->tallies.at[i];
        event->samples += tally->samples =
            self->samples[(size_t)index * self->profile->tallies.count + i];
        event->weight += tally->weight = tally->samples * PERIOD;
    }
    return self->profile;
}

/* What every comparison promises. */
static void assert_interval_agrees(const Change *change) {
    g_assert_cmpint(change->low > 0, ==, change->verdict == VERDICT_INCREASE);
    g_assert_cmpint(change->high < 0, ==, change->verdict == VERDICT_DECREASE);
}

/* `samples` has the baseline's runs, then the candidate's. */
static Comparison *compare_runs(Profile *profile, const uint32_t *samples, unsigned base_runs,
                                unsigned runs, bool by_share) {
    size_t functions = profile->tallies.count;
    Recorded base = {{base_runs, load_run}, profile, samples},
             candidate = {{runs, load_run}, profile, samples + base_runs * functions};
    Query query = {0};
    Comparison *comparison = compare((Side){&base.selection, &query},
                                     (Side){&candidate.selection, &query}, by_share, NULL);
    assert_interval_agrees(&comparison->total);
    for (uint32_t i = 0; i < comparison->rows.count; i++)
        assert_interval_agrees(&comparison->rows.at[i]);
    return comparison;
}

static void test_sampling_is_the_least_noise(void) {
    g_autoptr(Profile) profile = profile_with_functions(1);
    g_autoptr(Comparison) few = compare_runs(profile, (uint32_t[]){3, 3, 3, 5, 5, 5}, 3, 3, false);
    g_assert_cmpint(few->rows.at[0].verdict, ==, VERDICT_NOISE);
    /* A variance of 4 samples, 4 degrees of freedom, and 5% shared with the total */
    g_assert_cmpfloat_with_epsilon(few->rows.at[0].high / PERIOD, 2 + 3.4954 * sqrt(8.0 / 3), 1e-3);
    g_autoptr(Comparison) many =
        compare_runs(profile, (uint32_t[]){300, 300, 300, 500, 500, 500}, 3, 3, false);
    g_assert_cmpint(many->rows.at[0].verdict, ==, VERDICT_INCREASE);
}

static void test_absent_is_zero(void) {
    g_autoptr(Profile) profile = profile_with_functions(3);
    const uint32_t samples[][3] = {{0, 900, 0}, {0, 900, 0}, {0, 900, 600},
                                   {800, 0, 0}, {800, 0, 0}, {800, 0, 0}};
    g_autoptr(Comparison) comparison =
        compare_runs(profile, (const uint32_t *)samples, 3, 3, false);
    const Change *rows = comparison->rows.at;
    g_assert_cmpint(rows[0].verdict, ==, VERDICT_INCREASE);
    g_assert_cmpfloat(rows[0].before, ==, 0);
    g_assert_cmpint(rows[1].verdict, ==, VERDICT_DECREASE);
    g_assert_cmpfloat(rows[1].after, ==, 0);
    g_assert_cmpint(rows[2].verdict, ==, VERDICT_NOISE);
    g_assert_cmpfloat(rows[2].before, ==, 200 * PERIOD);
}

/* From 100 to 131 has t = 3.53 and p = 0.024: enough as one of two tests, not as one of three. */
static void test_each_finding_eases_the_next(void) {
    g_autoptr(Profile) profile = profile_with_functions(2);
    const uint32_t alone[][2] = {{100, 9000}, {100, 9000}, {100, 9000},
                                 {131, 8969}, {131, 8969}, {131, 8969}},
                   second[][2] = {{100, 9000}, {100, 9000}, {100, 9000},
                                  {131, 1000}, {131, 1000}, {131, 1000}};
    g_autoptr(Comparison) strict = compare_runs(profile, (const uint32_t *)alone, 3, 3, false);
    g_assert_cmpint(strict->rows.at[0].verdict, ==, VERDICT_NOISE);
    g_autoptr(Comparison) eased = compare_runs(profile, (const uint32_t *)second, 3, 3, false);
    g_assert_cmpint(eased->rows.at[0].verdict, ==, VERDICT_INCREASE);
}

typedef struct {
    const char *name;
    unsigned base_runs, runs, functions;
    double samples;              /* expected of f0; the Nth function has an Nth of them */
    double run_noise, own_noise; /* relative deviations: common to a run, and of each function */
    bool by_share;
    unsigned trials;
} Scenario;

static double normal(GRand *random) {
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

static uint32_t poisson(GRand *random, double mean) {
    if (mean > 50)
        return (uint32_t)lround(mean + sqrt(mean) * normal(random));
    uint32_t count = 0;
    for (double time = 0; (time -= log(1 - g_rand_double(random))) < mean;)
        count++;
    return count;
}

typedef struct {
    unsigned found, false_alarms;
} Outcomes;

/* The candidate's f1 takes `factor` times as long. */
static Outcomes simulate(const Scenario *scenario, double factor) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Profile) profile = profile_with_functions(scenario->functions);
    g_autofree uint32_t *samples = g_new(uint32_t, (size_t)2 * MOST_RUNS * scenario->functions);
    Outcomes outcomes = {0};
    for (unsigned trial = 0; trial < scenario->trials; trial++) {
        uint32_t *next = samples;
        for (unsigned run = 0; run < scenario->base_runs + scenario->runs; run++) {
            double whole = scenario->samples * exp(scenario->run_noise * normal(random));
            for (unsigned i = 0; i < scenario->functions; i++) {
                double mean = whole / (i + 1) * exp(scenario->own_noise * normal(random));
                *next++ =
                    poisson(random, i == 1 && run >= scenario->base_runs ? factor * mean : mean);
            }
        }
        g_autoptr(Comparison) comparison =
            compare_runs(profile, samples, scenario->base_runs, scenario->runs, scenario->by_share);
        bool alarm = factor == 1 && comparison->total.verdict != VERDICT_NOISE;
        for (uint32_t i = 0; i < comparison->rows.count; i++) {
            const Change *row = &comparison->rows.at[i];
            if (factor != 1 && g_str_equal(row->name, "f1"))
                outcomes.found += row->verdict == VERDICT_INCREASE;
            else
                alarm |= row->verdict != VERDICT_NOISE;
        }
        outcomes.false_alarms += alarm;
    }
    g_test_message("%s: %u found and %u false alarms in %u", scenario->name, outcomes.found,
                   outcomes.false_alarms, scenario->trials);
    return outcomes;
}

static const Scenario same_build[] = {
    {"5-against-5", 5, 5, 20, 1e5, 0, 0.05, false, 1000},
    {"2-against-2", 2, 2, 20, 1e5, 0, 0.05, false, 1000},
    {"3-against-10", 10, 3, 20, 1e5, 0, 0.05, false, 1000},
    {"10-against-2", 2, 10, 20, 1e5, 0, 0.05, false, 1000},
    {"noise-of-whole-runs", 5, 5, 20, 1e5, 0.1, 0.01, false, 1000},
    {"shares", 5, 5, 20, 1e5, 0.1, 0.05, true, 1000},
    {"rare-functions", 10, 3, 3000, 500, 0.05, 0.05, false, 40},
};

static void test_same_build(const void *data) {
    const Scenario *scenario = data;
    /* 5%, and two standard errors of a count of so many trials */
    double allowed = 0.05 * scenario->trials + 2 * sqrt(0.05 * 0.95 * scenario->trials);
    g_assert_cmpfloat(simulate(scenario, 1).false_alarms, <=, allowed);
}

static void test_planted_regression(void) {
    Outcomes outcomes =
        simulate(&(Scenario){"planted", 5, 5, 50, 1e4, 0.02, 0.02, false, 200}, 1.2);
    g_assert_cmpuint(outcomes.found, >=, 180);
    g_assert_cmpuint(outcomes.false_alarms, <=, 10);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compare/sampling-is-the-least-noise", test_sampling_is_the_least_noise);
    g_test_add_func("/compare/absent-is-zero", test_absent_is_zero);
    g_test_add_func("/compare/each-finding-eases-the-next", test_each_finding_eases_the_next);
    g_test_add_func("/compare/planted-regression", test_planted_regression);
    for (size_t i = 0; i < G_N_ELEMENTS(same_build); i++) {
        g_autofree char *path = g_strconcat("/compare/same-build/", same_build[i].name, NULL);
        g_test_add_data_func(path, &same_build[i], test_same_build);
    }
    return g_test_run();
}
