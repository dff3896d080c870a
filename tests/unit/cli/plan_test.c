/* How two commands are recorded, and the error rates of the whole procedure on simulated runs. */
#include "server/cli/diff/plan.h"

#include <math.h>

#include "server/stats/gate.h"

#define THRESHOLD 0.02

enum {
    NO_LIMIT = 100000,
    PERIOD = 100000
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

/* A program whose functions are all called from the root. Function k does 1/k parts of the work. */
typedef struct {
    const char *name;
    uint32_t functions;
    double samples;                  /* in a run */
    double machine_noise, own_noise; /* of a run's speed, and of each function's */
    double drift;                    /* of the speed, from one run to the next */
} Machine;

static double normal(GRand *random) {
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

/* `rise` is what the second function gains, as a fraction of the total. */
static void add_run(Build *build, const Machine *machine, double speed, double rise,
                    GRand *random) {
    double parts = 0, total = 0;
    for (uint32_t k = 1; k <= machine->functions; k++)
        parts += 1.0 / k;
    Run self = {build->self.count, PERIOD}, inclusive = self;
    vec_push(&self.cells, (Cell){TOTAL_COLUMN});
    for (uint32_t k = 1; k <= machine->functions; k++) {
        double mean = machine->samples * (1 / parts / k + (k == 2 ? rise : 0)) * speed *
                      exp(machine->own_noise * normal(random));
        double samples = MAX(round(mean + sqrt(mean) * normal(random)), 1);
        vec_push(&self.cells, (Cell){k, (float)samples, samples * PERIOD});
        total += samples;
    }
    self.cells.at[0] = (Cell){TOTAL_COLUMN, (float)total, total * PERIOD};
    for (uint32_t i = 0; i < self.cells.count; i++)
        vec_push(&inclusive.cells, self.cells.at[i]);
    vec_push(&build->self, self);
    vec_push(&build->inclusive, inclusive);
}

static double mean_of(const Runs *runs, uint32_t column) {
    double sum = 0;
    for (uint32_t i = 0; i < runs->count; i++)
        sum += run_value(&runs->at[i], column);
    return sum / runs->count;
}

static Judgement judge_after(unsigned runs, Experiment *experiment, const Machine *machine,
                             double rise, GRand *random) {
    for (unsigned run = 2 * experiment->base.self.count; run < 2 * runs; run++) {
        bool is_base = plan_side(run) == SIDE_BASE;
        double speed = exp(machine->machine_noise * normal(random)) + machine->drift * run;
        add_run(is_base ? &experiment->base : &experiment->candidate, machine, speed,
                is_base ? 0 : rise, random);
    }
    experiment->paths.count = 0;
    vec_push(&experiment->paths, (Path){0});
    for (uint32_t k = 1; k <= machine->functions; k++)
        vec_push(&experiment->paths, (Path){0, k, mean_of(&experiment->base.self, k),
                                            mean_of(&experiment->candidate.self, k)});
    return judge(experiment);
}

/* A pilot, the runs that it calls for, and one test of them all. */
static Judgement follow_plan(const Machine *machine, double rise, GRand *random) {
    g_auto(Experiment) experiment = {machine->functions + 1};
    g_auto(Judgement) pilot = judge_after(PILOT_RUNS, &experiment, machine, rise, random);
    g_auto(Gate) gate = gate_of(&pilot, THRESHOLD);
    unsigned runs = plan_runs(gate.runs_needed, gate.total_runs_needed, MOST_PLANNED_RUNS);
    return judge_after(runs, &experiment, machine, rise, random);
}

static bool has_finding(const Judgement *judgement) {
    bool found = judgement->total.verdict != VERDICT_NOISE || judgement->callers.count;
    for (uint32_t i = 0; i < judgement->rows.count; i++)
        found |= judgement->rows.at[i].verdict != VERDICT_NOISE;
    return found;
}

static const Machine machines[] = {
    {"quiet", 20, 10000, 0.01, 0.005},
    {"busy", 20, 10000, 0.05, 0.03},
    {"short runs", 6, 1000, 0.02, 0.01},
    {"drifting", 20, 10000, 0.01, 0.01, 0.002},
};

/* With -m thorough it makes ten times as many comparisons. */
static void test_error_rates(void) {
    const unsigned trials = g_test_thorough() ? 5000 : 500;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned all_alarms = 0;
    for (const Machine *machine = machines; machine < machines + G_N_ELEMENTS(machines); machine++) {
        unsigned alarms = 0, runs = 0, found = 0;
        for (unsigned i = 0; i < trials; i++) {
            g_auto(Judgement) unchanged = follow_plan(machine, 0, random);
            alarms += has_finding(&unchanged);
            runs += unchanged.runs;
        }
        for (unsigned i = 0; i < trials / 5; i++) {
            g_auto(Judgement) slower = follow_plan(machine, THRESHOLD, random);
            found += slower.rows.at[1].verdict == VERDICT_INCREASE;
        }
        g_test_message("%s: %.1f runs a side; false alarms in %u of %u; a rise of the threshold "
                       "found in %u of %u",
                       machine->name, (double)runs / trials, alarms, trials, found, trials / 5);
        g_assert_cmpfloat(found, >=, 0.8 * trials / 5);
        all_alarms += alarms;
    }
    g_assert_cmpuint(20 * all_alarms, <=, trials * G_N_ELEMENTS(machines));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plan/order-cancels-drift", test_order_cancels_drift);
    g_test_add_func("/plan/frequency", test_frequency);
    g_test_add_func("/plan/runs", test_runs);
    g_test_add_func("/plan/error-rates", test_error_rates);
    return g_test_run();
}
