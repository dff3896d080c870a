/* False alarms and power of scans of series, in seeded simulations. It prints its counts. `-m slow`
 * runs twenty times as many trials, for the figures in the docs. */
#include "server/stats/steps_series.h"
#include "storage/series/tiers.h"
#include "tests/unit/support/fleet.h"

enum {
    HOUR = 3600,
    DAY = 24 * HOUR,
    MOST_PODS = 40,
};

#define USUAL(correlation)                                                                         \
    { correlation, 0.15, 0.03, 0, 0.08, 0.03 }

typedef enum {
    SAME_PODS,
    RESTARTED, /* each pod is replaced once, at a time of its own */
    REPLACED,  /* all are at once, with no new label */
    DEPLOYED,  /* all are at once, with a new version */
    ROLLED,    /* likewise, one after another for a tenth of the range */
} Turnover;

typedef struct {
    const char *name;
    Turnover turnover;
    unsigned pods;
    int seconds;
    FleetNoise noise;
    double slowdown, least_found; /* of f0, from two thirds of the range; 0 for unchanged code */
} Scenario;

static const Scenario scenarios[] = {
    {"unchanged/1-pod-10-minutes", SAME_PODS, 1, 600, USUAL(0.99)},
    {"unchanged/1-hour-0.9", SAME_PODS, 5, HOUR, USUAL(0.9)},
    {"unchanged/1-hour-0.99", SAME_PODS, 20, HOUR, USUAL(0.99)},
    {"unchanged/daily-cycle", SAME_PODS, 5, DAY, {0.99, 0.15, 0.03, 0, 0.08, 0.03, 0.6}},
    {"unchanged/daily-cycle-alone", SAME_PODS, 5, DAY, {.daily = 0.6}},
    {"unchanged/restarts", RESTARTED, 3, DAY, {0.9, 0.15, 0.03, 0, 0.08, 0.1}},
    {"unchanged/replaced", REPLACED, 5, HOUR, {0.9, 0.15, 0.03, 0, 0.08, 0.1}},
    {"unchanged/rolled", ROLLED, 10, HOUR, USUAL(0.99)},
    {"slower/same-pods", SAME_PODS, 5, HOUR, USUAL(0.99), 1.2, 0.4},
    {"slower/same-pods-by-half", SAME_PODS, 5, HOUR, USUAL(0.99), 1.5, 0.8},
    {"slower/deployed", DEPLOYED, 10, HOUR, USUAL(0.99), 1.2, 0.6},
    {"slower/rolled", ROLLED, 10, HOUR, USUAL(0.99), 1.2, 0.6},
    {"slower/daily-cycle", DEPLOYED, 5, DAY, {0.99, 0.15, 0.03, 0, 0.08, 0.03, 0.6}, 1.2, 0.2},
};

typedef struct {
    SeriesSource source;
    const Fleet *fleet;
    unsigned pods;
    Edges edges;
} Simulation;

static FleetRange range_of(const Simulation *self, RunRange runs) {
    return (FleetRange){0, self->pods, (int)(self->edges.at[runs.first] / SECOND_MS),
                        (int)(self->edges.at[runs.end] / SECOND_MS)};
}

static Comparison *compare_ranges(SeriesSource *source, RunRange before, RunRange after,
                                  double looks, G_GNUC_UNUSED GError **error) {
    const Simulation *self = (Simulation *)source;
    FleetRange base = range_of(self, before), candidate = range_of(self, after);
    const Transition *rollout = source->rollouts.at;
    if (rollout && before.end <= rollout->at && rollout->at <= after.first)
        base.pods = candidate.first_pod = candidate.pods = self->pods / 2;
    return fleet_compare(self->fleet, base, candidate, looks);
}

static unsigned run_at(const Edges *edges, int seconds) {
    unsigned run = 0;
    while (edges->at[run + 1] <= seconds * SECOND_MS)
        run++;
    return run;
}

static unsigned make_pods(const Scenario *scenario, int tick, GRand *random, Pod *pods) {
    int end = scenario->seconds, step = end / 3 * 2;
    for (unsigned i = 0; i < scenario->pods; i++) {
        int time = step;
        if (scenario->turnover == RESTARTED)
            time = g_rand_int_range(random, tick, end);
        if (scenario->turnover == ROLLED)
            time += end / 10 * (int)i / (int)scenario->pods - end / 20;
        time -= time % tick;
        pods[i] = scenario->turnover == SAME_PODS ? (Pod){0, end, step, end} : (Pod){0, time};
        pods[scenario->pods + i] = (Pod){time, end, time, end};
    }
    return scenario->turnover == SAME_PODS ? scenario->pods : 2 * scenario->pods;
}

typedef struct {
    unsigned alarms, found, placed;
} Counts;

static void simulate(const Scenario *scenario, Simulated *program, GRand *random, Counts *counts) {
    int tick = scenario->seconds >= DAY ? 300 : 20, step = scenario->seconds / 3 * 2;
    Pod pods[MOST_PODS];
    unsigned count = make_pods(scenario, tick, random, pods);
    g_autoptr(Fleet) fleet = fleet_new(program, &scenario->noise, pods, count, tick, random);
    Simulation self = {
        {(const char *const *)program->names->pdata, .compare = compare_ranges}, fleet, count};
    Build build = fleet_steps(fleet, (FleetRange){0, count, 0, scenario->seconds}, MOST_INTERVALS,
                              &self.edges);
    g_auto(DenseRuns) runs = dense_runs_of(&build, program->names->len);
    build_clear(&build);
    unsigned at = run_at(&self.edges, step),
             half = scenario->turnover == ROLLED ? runs.matrix.runs / 40 : 0;
    if (scenario->turnover >= DEPLOYED)
        vec_push(&self.source.rollouts, (Transition){at - half, at, at + half});
    g_auto(Scan) scan = {0};
    g_auto(Findings) findings = {0};
    unsigned uncompared = 0;
    g_assert_true(scan_for_steps(&runs.matrix, NULL, &scan, NULL));
    g_assert_true(confirm_steps(&scan, &self.source, &findings, &uncompared, NULL));
    counts->alarms += findings.count > 0;
    for (uint32_t i = 0; i < findings.count; i++) {
        const Finding *each = &findings.at[i];
        if (each->levels.column == simulated_column(program, "f0") && each->fraction > 0) {
            counts->found++;
            counts->placed += each->earliest <= at + 1 && at <= each->latest;
            break;
        }
    }
    vec_clear(&self.source.rollouts);
    vec_clear(&self.edges);
}

static void test_scenario(const void *data) {
    const Scenario *scenario = data;
    g_autoptr(Simulated) program = simulated_zipf(60, 1000);
    if (scenario->slowdown > 0)
        simulated_slow_down(program, "f0", scenario->slowdown);
    g_autoptr(GRand) random = g_rand_new_with_seed(~g_str_hash(scenario->name));
    unsigned trials = g_test_slow() ? 100 : 5;
    Counts counts = {0};
    for (unsigned trial = 0; trial < trials; trial++)
        simulate(scenario, program, random, &counts);
    g_test_message("%s: of %u, %u have a change, %u name f0 and %u place it", scenario->name,
                   trials, counts.alarms, counts.found, counts.placed);
    if (scenario->slowdown > 0
            ? !is_plausible(trials - counts.placed, trials, 1 - scenario->least_found)
            : !is_plausible(counts.alarms, trials, 0.05))
        g_test_fail();
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        g_autofree char *path = g_strconcat("/series-steps/", scenarios[i].name, NULL);
        g_test_add_data_func(path, &scenarios[i], test_scenario);
    }
    return g_test_run();
}
