/* How two commands are recorded, and the error rates of the whole procedure on simulated runs. */
#include "server/cli/diff/plan.h"

#include <math.h>

#include "server/stats/gate.h"
#include "tests/unit/support/simulation.h"

#define THRESHOLD 0.02

enum {
    NO_LIMIT = 100000,
    FUNCTIONS = 30
};

static void test_order_cancels_drift(void) {
    int count = 0, linear = 0, curved = 0;
    for (int run = 0; run < 2 * MOST_PLANNED_RUNS; run++) {
        int sign = plan_side((unsigned)run) == SIDE_BASE ? 1 : -1;
        count += sign;
        linear += sign * run;
        curved += sign * run * run;
        g_assert_true(run % 2 != 1 || !count);
        g_assert_true(run % 4 != 3 || !linear);
        g_assert_true(run % 8 != 7 || !curved);
    }
}

static void test_frequency(void) {
    g_assert_cmpuint(plan_frequency(3, THRESHOLD, NO_LIMIT), ==, 3399);
    g_assert_cmpuint(plan_frequency(3, 2 * THRESHOLD, NO_LIMIT), ==, 899);
    g_assert_cmpuint(plan_frequency(3600, THRESHOLD, NO_LIMIT), ==, 99);
    g_assert_cmpuint(plan_frequency(0.01, THRESHOLD, NO_LIMIT), ==, 9999);
    g_assert_cmpuint(plan_frequency(0, THRESHOLD, NO_LIMIT), ==, 9999);
    g_assert_cmpuint(plan_frequency(3, 0, NO_LIMIT), ==, 9999);
    g_assert_cmpuint(plan_frequency(0.01, THRESHOLD, 3000), ==, 1499);
    g_assert_cmpuint(plan_frequency(0.01, THRESHOLD, 1), ==, 1);
    unsigned frequency = 9999;
    while (plan_lower_frequency(frequency) < frequency)
        frequency = plan_lower_frequency(frequency);
    g_assert_cmpuint(frequency, ==, 99);
    g_assert_cmpuint(plan_lower_frequency(49), ==, 49);
}

static void test_runs(void) {
    g_assert_cmpuint(plan_runs(2, 2, 40), ==, FEWEST_PLANNED_RUNS);
    g_assert_cmpuint(plan_runs(11, 2, 40), ==, 12);
    g_assert_cmpuint(plan_runs(11, 30, 40), ==, 30);
    g_assert_cmpuint(plan_runs(11, 41, 40), ==, 12); /* the total is out of reach */
    g_assert_cmpuint(plan_runs(11, 0, 40), ==, 12);
    g_assert_cmpuint(plan_runs(90, 0, 40), ==, 40);
    g_assert_cmpuint(plan_runs(0, 0, 400), ==, MOST_PLANNED_RUNS);
    g_assert_cmpuint(plan_runs(11, 30, 0), ==, FEWEST_RUNS);
}

typedef struct {
    const char *name;
    double samples;      /* in a run */
    double machine, own; /* the noise of a run's speed, and of each function's */
    double drift;        /* of the speed, from one run to the next */
} Setting;

/* The same seed gives the same first runs. */
static Judgement judge_after(unsigned runs, const Simulated *program, const Setting *setting,
                             uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_auto(Experiment) experiment = {0};
    g_autofree double *values = g_new0(double, program->paths.count),
                      *factors = g_new0(double, program->names->len);
    for (unsigned run = 0; run < SIDE_COUNT * runs; run++) {
        bool is_candidate = plan_side(run) == SIDE_CANDIDATE;
        double speed = exp(setting->machine * random_normal(random)) + setting->drift * run;
        for (unsigned column = 0; column < program->names->len; column++)
            factors[column] = speed * exp(setting->own * random_normal(random));
        for (uint32_t i = 1; i < program->paths.count; i++) {
            const Path *path = &program->paths.at[i];
            double mean = (is_candidate ? path->after : path->before) * factors[path->column];
            values[i] = fmax(round(mean + sqrt(mean) * random_normal(random)), 0);
        }
        experiment_add_run(&experiment, program, is_candidate, values, true);
    }
    experiment_finish(&experiment);
    return judge(&experiment);
}

/* A pilot, the runs that it calls for, and one test of them all. */
static Judgement follow_plan(const Simulated *program, const Setting *setting, uint32_t seed) {
    g_auto(Judgement) pilot = judge_after(PILOT_RUNS, program, setting, seed);
    g_auto(Gate) gate = gate_of(&pilot, THRESHOLD);
    unsigned runs = plan_runs(gate.runs_needed, gate.total_runs_needed, MOST_PLANNED_RUNS);
    return judge_after(runs, program, setting, seed);
}

/* Makes f0 slower by the threshold. */
static uint32_t plant_rise(Simulated *program, double samples) {
    uint32_t column = simulated_column(program, "f0");
    double weight = 0;
    for (uint32_t i = 1; i < program->paths.count; i++)
        weight += program->paths.at[i].column == column ? program->paths.at[i].before : 0;
    simulated_slow_down(program, "f0", 1 + THRESHOLD * samples / weight);
    return column;
}

/* With `-m thorough` it makes ten times as many comparisons. */
static void test_error_rates(void) {
    static const Setting settings[] = {
        {"quiet", 10000, 0.01, 0.005},
        {"busy", 10000, 0.05, 0.03},
        {"short runs", 3000, 0.02, 0.01},
        {"drifting", 10000, 0.01, 0.01, 0.002},
    };
    const unsigned trials = g_test_thorough() ? 2500 : 250, planted = trials / 5;
    unsigned all_alarms = 0, seed = 0;
    for (const Setting *each = settings; each < settings + G_N_ELEMENTS(settings); each++) {
        g_autoptr(Simulated) program = simulated_zipf(FUNCTIONS, each->samples);
        unsigned alarms = 0, runs = 0, found = 0;
        for (unsigned i = 0; i < trials; i++) {
            g_auto(Judgement) unchanged = follow_plan(program, each, ++seed);
            alarms += count_findings(&unchanged) > 0;
            runs += unchanged.runs;
        }
        uint32_t column = plant_rise(program, each->samples);
        for (unsigned i = 0; i < planted; i++) {
            g_auto(Judgement) slower = follow_plan(program, each, ++seed);
            found += change_in(&slower.rows, column)->verdict == VERDICT_INCREASE;
        }
        g_test_message("%s: %.1f runs a side; false alarms in %u of %u; a rise of the threshold "
                       "found in %u of %u",
                       each->name, (double)runs / trials, alarms, trials, found, planted);
        g_assert_cmpfloat(found, >=, 0.7 * planted);
        all_alarms += alarms;
    }
    g_assert_cmpuint(all_alarms, <=, trials * G_N_ELEMENTS(settings) / 20);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plan/order-cancels-drift", test_order_cancels_drift);
    g_test_add_func("/plan/frequency", test_frequency);
    g_test_add_func("/plan/runs", test_runs);
    g_test_add_func("/plan/error-rates", test_error_rates);
    return g_test_run();
}
