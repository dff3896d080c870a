/* False alarms, power and placing on seeded histories. With `-m slow` it makes ten times as many,
 * and its output is the tables of docs/reference/changes.md. */
#include "server/stats/steps.h"

#include <math.h>

#include "tests/unit/support/history.h"

#define END UINT_MAX

typedef struct {
    const char *name;
    HistoryPlan plan;
    double most_false;  /* the part of the histories with a step that was not planted */
    double least_found; /* of those with every planted step; 0 if none of it is a step */
} Case;

/* clang-format off */
static const Case cases[] = {
    {"steady", {0}, 0.05},
    {"steady-6-runs", {.runs = 6}, 0.05},
    {"steady-12-runs", {.runs = 12}, 0.05},
    {"steady-500-runs", {.runs = 500, .functions = 50}, 0.05},
    {"steady-3-functions", {.functions = 3}, 0.05},
    {"steady-100-samples", {.samples = 100}, 0.05},
    {"steady-10-million-samples", {.samples = 1e7}, 0.05},
    {"steady-noisy-functions", {.own_noise = 0.2}, 0.05},
    {"steady-uneven-lengths", {.samples = 2000, .length_noise = 1}, 0.05},
    {"steady-2-percent-outliers", {.outliers = 0.02}, 0.05},
    {"steady-15-percent-outliers", {.outliers = 0.15}, 0.05},
    {"steady-correlated", {.own_noise = 0.05, .correlation = 0.5}, 0.05},
    {"steady-very-correlated", {.own_noise = 0.05, .correlation = 0.9}, 0.15},
    {"steady-5-runs-a-build", {.own_noise = 0.03, .build_runs = 5}, 0.15},
    {"drift", {.drift = 0.2}, 0.15},
    {"spike-of-1", {.planted = {{2, 30, 31, 3}}}, 0.05},
    {"spike-of-5", {.planted = {{2, 30, 35, 1.5}}}, 0.08},
    {"spike-of-the-total", {.planted = {{0, 30, 34, 1.2}}}, 0.05},
    {"spike-in-last-2", {.planted = {{2, 58, END, 1.5}}}, 0.08},
    {"spike-just-gone", {.planted = {{2, 55, 59, 1.5}}}, 0.05},

    {"step-5-percent", {.planted = {{1, 40, END, 1.05}}}, 0.05, 0.3},
    {"step-10-percent", {.planted = {{1, 40, END, 1.1}}}, 0.05, 0.95},
    {"step-20-percent", {.planted = {{1, 40, END, 1.2}}}, 0.05, 0.98},
    {"step-light-function", {.planted = {{20, 40, END, 1.3}}}, 0.05, 0.95},
    {"step-in-last-3", {.planted = {{1, 57, END, 1.2}}}, 0.05, 0.9},
    {"step-5-against-5", {.runs = 10, .planted = {{1, 5, END, 1.2}}}, 0.05, 0.85},
    {"step-500-runs", {.runs = 500, .functions = 50, .planted = {{1, 300, END, 1.03}}}, 0.05, 0.85},
    {"step-and-fix", {.planted = {{1, 20, 35, 1.2}}}, 0.05, 0.95},
    {"step-three-times", {.planted = {{1, 15, END, 1.2}, {1, 30, END, 1.2}, {1, 45, END, 1.2}}}, 0.05, 0.95},
    {"step-to-new", {.planted = {{30, 0, 40, 0}}}, 0.05, 0.98},
    {"step-3-functions", {.functions = 3, .planted = {{1, 40, END, 1.2}}}, 0.08, 0.95},
    {"step-3-functions-500-runs", {500, 3, .planted = {{1, 300, END, 1.1}}}, 0.08, 0.95},
    {"step-most-of-the-weight", {.zipf = 4, .planted = {{1, 40, END, 1.5}}}, 0.08, 0.95},
    {"step-among-outliers", {.outliers = 0.05, .planted = {{1, 40, END, 1.2}}}, 0.05, 0.85},
    {"step-in-correlated", {.correlation = 0.5, .planted = {{1, 40, END, 1.2}}}, 0.08, 0.95},
    {"step-5-runs-a-build", {.build_runs = 5, .planted = {{1, 40, END, 1.2}}}, 0.15, 0.9},
    {"step-on-drift", {.drift = 0.2, .planted = {{1, 40, END, 1.3}}}, 0.15, 0.85},
    {"step-of-the-total", {.planted = {{0, 40, END, 1.2}}}, 0.05, 0.95},
    {"step-to-longer-runs", {.samples = 300, .planted = {{0, 30, END, 20}}}, 0.05, 0.98},
};
/* clang-format on */

typedef struct {
    unsigned histories, alarmed, false_steps, complete;
    unsigned found, exact, covered, singled_out; /* of steps */
} Counts;

/* The planted step of that function that is nearest to a run, or 0. */
static unsigned nearest_planted(const Case *test, uint32_t function, unsigned run) {
    unsigned nearest = 0;
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(test->plan.planted) && test->least_found > 0; i++) {
        const Planted *each = &test->plan.planted[i / 2];
        unsigned at = i % 2 ? each->end : each->first;
        if (each->function == function && at && at != END &&
            (!nearest || abs((int)at - (int)run) < abs((int)nearest - (int)run)))
            nearest = at;
    }
    return nearest;
}

static unsigned count_planted(const Case *test) {
    unsigned count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(test->plan.planted); i++)
        count += (test->plan.planted[i].first > 0) + (test->plan.planted[i].end % END > 0);
    return count;
}

static void count_steps(const Case *test, const Scan *scan, Counts *counts) {
    unsigned found = 0, false_steps = 0, last = 0;
    bool changes_a_function = test->least_found > 0 && test->plan.planted[0].function;
    for (uint32_t i = 0; i < scan->steps.count; i++) {
        const Step *step = &scan->steps.at[i];
        if (changes_a_function && (step->is_inclusive || step->column == TOTAL_COLUMN))
            continue; /* they hold the function */
        unsigned at = step->is_inclusive ? 0 : nearest_planted(test, step->column, step->split.at);
        if (!at || at == last) {
            false_steps++;
            continue;
        }
        last = at;
        found++;
        counts->exact += step->split.at == at;
        counts->covered += step->earliest <= at && at <= step->latest;
        counts->singled_out += step->earliest == step->latest;
    }
    counts->histories++;
    counts->found += found;
    counts->complete += found == count_planted(test);
    counts->false_steps += false_steps;
    counts->alarmed += false_steps > 0;
}

/* How far a rate may lie from the true one by chance. */
static double slack(double rate, unsigned trials) {
    return 2.5 * sqrt(rate * (1 - rate) / trials);
}

static void test_case(const void *data) {
    const Case *test = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(test->name));
    Counts counts = {0};
    while (counts.histories < (g_test_slow() ? 400U : 40U)) {
        g_auto(SimulatedHistory) history = simulate_history(test->plan, random);
        g_auto(Scan) scan = {0};
        g_assert_true(scan_for_steps(&history.matrix, NULL, &scan, NULL));
        count_steps(test, &scan, &counts);
    }
    double histories = counts.histories, found = MAX(counts.found, 1);
    g_test_message("%-28s false in %.1f%% (%.2f steps each)", test->name,
                   100 * counts.alarmed / histories, counts.false_steps / histories);
    g_assert_cmpfloat(counts.alarmed / histories, <=,
                      test->most_false + slack(test->most_false, counts.histories));
    if (test->least_found <= 0)
        return;
    g_test_message("%-28s found in %.1f%%: exact %.1f%%, in range %.1f%%, singled out %.1f%%", "",
                   100 * counts.complete / histories, 100 * counts.exact / found,
                   100 * counts.covered / found, 100 * counts.singled_out / found);
    g_assert_cmpfloat(counts.complete / histories, >=,
                      test->least_found - slack(test->least_found, counts.histories));
    g_assert_cmpfloat(counts.covered / found, >=, 0.95 - slack(0.95, counts.found));
}

static void test_deadline(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(SimulatedHistory) history = simulate_history((HistoryPlan){0}, random);
    g_auto(Scan) scan = {0};
    g_autoptr(GError) error = NULL;
    g_assert_false(scan_for_steps(&history.matrix, &(Deadline){.end = 1, .next_check = INT64_MAX},
                                  &scan, &error));
    g_assert_nonnull(error);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/steps/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/steps/deadline", test_deadline);
    return g_test_run();
}
