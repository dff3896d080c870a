/* False alarms and power in seeded simulations. It prints its counts. `-m slow` runs ten times as
 * many trials, for the figures in the docs. */
#include <math.h>

#include "server/stats/gate.h"
#include "tests/unit/support/simulation.h"

#define USUAL .machine = 0.05, .own = 0.015, .unevenness = 0.4

typedef struct {
    const char *name;
    unsigned functions;
    double samples;
    Conditions conditions;
    const char *slower; /* a function or a caller; NULL for unchanged code */
    double factor, least_found;
} Scenario;

static const Scenario scenarios[] = {
    {"unchanged/5-runs", 150, 2e4, {5, 5, USUAL}},
    {"unchanged/3-runs", 150, 2e4, {3, 3, USUAL}},
    {"unchanged/2-runs", 150, 2e4, {2, 2, USUAL}},
    {"unchanged/20-runs", 50, 2e4, {20, 20, USUAL}},
    {"unchanged/2-against-12", 150, 2e4, {12, 2, USUAL}},
    {"unchanged/100-samples", 150, 100, {5, 5, USUAL}},
    {"unchanged/100-samples-2-against-12", 150, 100, {12, 2, USUAL}},
    {"unchanged/5-million-samples", 150, 5e6, {5, 5, USUAL}},
    {"unchanged/5-million-samples-2-runs", 150, 5e6, {2, 2, USUAL}},
    {"unchanged/uneven", 150, 1e6, {5, 5, 0.05, 0.02, 1}},
    {"unchanged/uneven-3-runs", 150, 1e6, {3, 3, 0.05, 0.02, 1}},
    {"unchanged/uneven-2-runs", 150, 1e6, {2, 2, 0.05, 0.02, 1}},
    {"unchanged/outliers", 150, 1e6, {5, 5, USUAL, .outliers = 0.03}},
    {"unchanged/outliers-2-runs", 150, 1e6, {2, 2, USUAL, .outliers = 0.03}},
    {"unchanged/noisier-short-side", 150, 1e6, {12, 3, USUAL, .noisier = 2}},
    {"unchanged/steady-machine", 150, 2e4, {5, 5, 0, 0.015, 0.4}},
    {"unchanged/timer", 150, 2e3, {5, 5, 0.01, 0.002, 0.4, .counting = COUNT_TIMER}},
    {"unchanged/bytes", 150, 1e9, {3, 3, USUAL, .counting = COUNT_BYTES}},
    {"unchanged/1-function", 1, 2e4, {5, 5, USUAL}},
    {"unchanged/2-functions", 2, 2e4, {3, 3, USUAL}},
    {"unchanged/3-functions", 3, 2e4, {5, 5, USUAL}},
    {"unchanged/3-functions-2-runs", 3, 2e4, {2, 2, USUAL}},
    {"unchanged/8-functions", 8, 1e6, {3, 3, 0.05, 0.02, 1}},

    {"found/a-ninth-by-10", 150, 2e4, {5, 5, USUAL}, "f0", 1.1, 0.85},
    {"found/a-hundredth-by-30", 150, 2e4, {5, 5, USUAL}, "f20", 1.3, 0.85},
    {"found/a-caller-by-10", 150, 2e4, {5, 5, USUAL}, "part3", 1.1, 0.85},
    {"found/a-caller-by-10-in-millions", 150, 5e6, {5, 5, USUAL}, "part3", 1.1, 0.9},
    {"found/a-ninth-by-20-in-3-runs", 150, 2e4, {3, 3, USUAL}, "f0", 1.2, 0.9},
    {"found/a-ninth-by-30-in-2-runs", 150, 2e4, {2, 2, USUAL}, "f0", 1.3, 0.8},
    {"found/one-of-3-by-15", 3, 2e4, {5, 5, USUAL}, "f0", 1.15, 0.9},
    {"found/a-ninth-by-10-on-a-busy-machine", 150, 2e4, {5, 5, 0.15, 0.015, 0.4}, "f0", 1.1, 0.6},
    {"found/bytes", 150, 1e9, {5, 5, USUAL, .counting = COUNT_BYTES}, "f20", 1.15, 0.85},
};

static unsigned trials(void) {
    return g_test_slow() ? 1000 : 200;
}

/* A caller must be the only one that is blamed, and a function must not have its blame passed on.
 */
static bool is_found(const Judgement *judgement, uint32_t column) {
    const Change *row = change_in(&judgement->rows, column);
    if (row)
        return row->verdict == VERDICT_INCREASE && !row->cause;
    for (uint32_t i = 0; i < judgement->callers.count; i++)
        if ((judgement->callers.at[i].verdict == VERDICT_INCREASE) !=
            (judgement->callers.at[i].column == column))
            return false;
    return change_in(&judgement->callers, column) != NULL;
}

/* Rows and callers that have a verdict though they did not change. */
static bool blames_another(const Judgement *judgement, uint32_t column) {
    bool is_caller = !change_in(&judgement->rows, column);
    for (uint32_t i = 0; i < judgement->rows.count; i++) {
        const Change *row = &judgement->rows.at[i];
        if (row->verdict != VERDICT_NOISE && row->column != column &&
            !(is_caller && row->verdict == VERDICT_INCREASE))
            return true;
    }
    return judgement->callers.count > (change_in(&judgement->callers, column) != NULL);
}

static void test_scenario(const void *data) {
    const Scenario *scenario = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Simulated) program = simulated_zipf(scenario->functions, scenario->samples);
    if (scenario->slower)
        simulated_slow_down(program, scenario->slower, scenario->factor);
    uint32_t column = scenario->slower ? simulated_column(program, scenario->slower) : 0;
    unsigned found = 0, alarms = 0;
    for (unsigned trial = 0; trial < trials(); trial++) {
        g_auto(Experiment) experiment =
            simulated_experiment(program, &scenario->conditions, random);
        g_auto(Judgement) judgement = judge(&experiment);
        unsigned findings = count_findings(&judgement);
        found += column && is_found(&judgement, column);
        alarms += column ? blames_another(&judgement, column) : findings > 0;
    }
    g_test_message("%s: %u found and %u false alarms in %u", scenario->name, found, alarms,
                   trials());
    g_assert_cmpfloat(found, >=, scenario->least_found * trials());
    /* 5%, and two standard errors of a count of so many trials */
    g_assert_cmpfloat(alarms, <=, 0.05 * trials() + 2 * sqrt(0.05 * 0.95 * trials()));
}

/* A change of the size that unchanged runs call detectable is planted in new runs. */
static void test_detectable_is_found(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const Conditions conditions = {5, 5, USUAL};
    unsigned found = 0;
    for (unsigned trial = 0; trial < trials(); trial++) {
        g_autoptr(Simulated) program = simulated_zipf(150, 2e4);
        const char *name = trial % 2 ? "f0" : "f60";
        uint32_t column = simulated_column(program, name);
        g_auto(Experiment) same = simulated_experiment(program, &conditions, random);
        g_auto(Judgement) first = judge(&same);
        const Change *row = change_in(&first.rows, column);
        simulated_slow_down(program, name, 1 + row->detectable / row->before);
        g_auto(Experiment) changed = simulated_experiment(program, &conditions, random);
        g_auto(Judgement) second = judge(&changed);
        found += change_in(&second.rows, column)->verdict == VERDICT_INCREASE;
    }
    g_test_message("the detectable change: %u found in %u", found, trials());
    g_assert_cmpfloat(found, >=, 0.72 * trials());
    g_assert_cmpfloat(found, <=, 0.95 * trials());
}

/* Likewise with as many runs as the gate asks for. */
static void test_runs_needed_are_enough(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned found = 0, count = trials() / 2;
    for (unsigned trial = 0; trial < count; trial++) {
        g_autoptr(Simulated) program = simulated_zipf(50, 1e4);
        g_auto(Experiment) same = simulated_experiment(program, &(Conditions){4, 4, USUAL}, random);
        g_auto(Judgement) first = judge(&same);
        g_auto(Gate) gate = gate_of(&first, 0.008);
        g_assert_cmpuint(gate.total_runs_needed, >, gate.runs_needed);
        const Change *row = change_in(&first.rows, simulated_column(program, "f0"));
        simulated_slow_down(program, "f0", 1 + 0.008 * first.total.before / row->before);
        g_auto(Experiment) changed = simulated_experiment(
            program, &(Conditions){gate.runs_needed, gate.runs_needed, USUAL}, random);
        g_auto(Judgement) second = judge(&changed);
        found += change_in(&second.rows, row->column)->verdict == VERDICT_INCREASE;
    }
    g_test_message("with the runs needed: %u found in %u", found, count);
    g_assert_cmpfloat(found, >=, 0.72 * count);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        g_autofree char *path = g_strconcat("/rates/", scenarios[i].name, NULL);
        g_test_add_data_func(path, &scenarios[i], test_scenario);
    }
    g_test_add_func("/rates/detectable-is-found", test_detectable_is_found);
    g_test_add_func("/rates/runs-needed-are-enough", test_runs_needed_are_enough);
    return g_test_run();
}
