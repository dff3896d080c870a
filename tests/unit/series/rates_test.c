/* False alarms and power of comparisons of series, in seeded simulations. It prints its counts.
 * `-m slow` runs twenty times as many trials, for the figures in the docs. */
#include "tests/unit/support/fleet.h"

enum {
    MINUTE = 60,
    HOUR = 3600,
    DAY = 24 * HOUR,
    MOST_PODS = 120,
};

#define USUAL(correlation)                                                                         \
    { correlation, 0.15, 0.03, 0, 0.08, 0.03 }

typedef enum {
    SAME_PODS, /* the candidate is a later range of the baseline's pods */
    CANARY,    /* other pods at the same time */
    DEPLOY,    /* other pods, later */
} Kind;

typedef struct {
    const char *name;
    Kind kind;
    unsigned base_pods, pods;
    int base_seconds, seconds, gap;
    FleetNoise noise;
    double slowdown, least_found; /* of f0; 0 for unchanged code */
    unsigned functions;           /* 0 for 60, of which f0 is 13% */
} Scenario;

static const Scenario scenarios[] = {
    {"unchanged/1-pod-1-minute", SAME_PODS, 1, 1, MINUTE, MINUTE, 0, USUAL(0.99)},
    {"unchanged/20-pods-1-minute", SAME_PODS, 20, 20, MINUTE, MINUTE, 0, USUAL(0.99)},
    {"unchanged/30-seconds", SAME_PODS, 5, 5, 5 * MINUTE, 30, 0, USUAL(0.99)},
    {"unchanged/10-seconds", SAME_PODS, 5, 5, 5 * MINUTE, 10, 0, USUAL(0.9)},
    {"unchanged/10-minutes-independent", SAME_PODS, 5, 5, 600, 600, 0, USUAL(0)},
    {"unchanged/10-minutes-0.9", SAME_PODS, 5, 5, 600, 600, 0, USUAL(0.9)},
    {"unchanged/10-minutes-0.99", SAME_PODS, 5, 5, 600, 600, 0, USUAL(0.99)},
    {"unchanged/1-hour", SAME_PODS, 20, 20, HOUR, HOUR, 0, USUAL(0.99)},
    {"unchanged/1-day", SAME_PODS, 5, 5, DAY, DAY, 0, {0.99, 0.15, 0.03, 0, 0.08, 0.03, 0.5}},
    {"unchanged/2-hours-apart", SAME_PODS, 10, 10, 2 * MINUTE, 2 * MINUTE, 2 * HOUR, USUAL(0.99)},
    {"unchanged/strong-drift", SAME_PODS, 10, 10, 600, 600, 0, {0.99, 0.3, 0.15, 0.05, 0.08, 0.03}},
    {"unchanged/3-functions", SAME_PODS, 10, 10, 600, 600, 0, USUAL(0.99), .functions = 3},
    {"unchanged/canary-1-10", CANARY, 10, 1, 600, 600, 0, {0.99, 0.15, 0.03, 0.02, 0.08, 0.03}},
    {"unchanged/canary-1-2", CANARY, 2, 1, 600, 600, 0, USUAL(0.99)},
    {"unchanged/canary-1-1", CANARY, 1, 1, HOUR, HOUR, 0, USUAL(0.99)},
    {"unchanged/canary-1-100", CANARY, 100, 1, 600, 600, 0, USUAL(0.99)},
    {"unchanged/canary-10-10", CANARY, 10, 10, HOUR, HOUR, 0, USUAL(0.99)},
    {"unchanged/deploy-1", DEPLOY, 1, 1, 600, 600, 0, USUAL(0.99)},
    {"unchanged/deploy-2", DEPLOY, 2, 2, 600, 600, 0, USUAL(0.9)},
    {"unchanged/deploy-10", DEPLOY, 10, 10, 600, 600, 0, USUAL(0.99)},
    {"unchanged/deploy-20-1-hour", DEPLOY, 20, 20, HOUR, HOUR, 0, USUAL(0.99)},
    {"unchanged/deploy-shards", DEPLOY, 5, 5, HOUR, HOUR, 0, {0.9, 0.15, 0.03, 0, 0.2, 0.15}},
    {"slower/spike-1-pod", SAME_PODS, 1, 1, 5 * MINUTE, 30, 0, USUAL(0.99), 2, 0.9},
    {"slower/spike-5-pods", SAME_PODS, 5, 5, 5 * MINUTE, 30, 0, USUAL(0.99), 1.3, 0.8},
    {"slower/10-minutes", SAME_PODS, 5, 5, 600, 600, 0, USUAL(0.99), 1.2, 0.7},
    {"slower/canary-1-10", CANARY, 10, 1, 600, 600, 0, USUAL(0.99), 1.2, 0.7},
    {"slower/deploy-1", DEPLOY, 1, 1, 600, 600, 0, USUAL(0.99), 1.2, 0.2},
    {"slower/deploy-10", DEPLOY, 10, 10, 600, 600, 0, USUAL(0.99), 1.2, 0.7},
    {"slower/deploy-10-1-hour", DEPLOY, 10, 10, HOUR, HOUR, 0, USUAL(0.99), 1.2, 0.7},
    {"slower/deploy-10-0.9", DEPLOY, 10, 10, 600, 600, 0, USUAL(0.9), 1.2, 0.7},
};

static Comparison *simulate(const Scenario *scenario, const Simulated *program, GRand *random) {
    int from = scenario->kind == CANARY ? 0 : scenario->base_seconds + scenario->gap;
    FleetRange base = {0, scenario->base_pods, 0, scenario->base_seconds};
    FleetRange candidate = {scenario->kind == SAME_PODS ? 0 : base.pods, scenario->pods, from,
                            from + scenario->seconds};
    Pod pods[MOST_PODS];
    for (unsigned i = 0; i < base.pods; i++)
        pods[i] = (Pod){0, base.to};
    for (unsigned i = candidate.first_pod; i < candidate.first_pod + candidate.pods; i++)
        pods[i] = (Pod){scenario->kind == SAME_PODS ? 0 : from, candidate.to, from, candidate.to};
    int tick = scenario->seconds >= DAY ? 5 * MINUTE : (candidate.to >= HOUR ? MINUTE : 10);
    g_autoptr(Fleet) fleet = fleet_new(program, &scenario->noise, pods,
                                       candidate.first_pod + candidate.pods, tick, random);
    return fleet_compare(fleet, base, candidate, 1);
}

static void test_scenario(const void *data) {
    const Scenario *scenario = data;
    g_autoptr(Simulated) program =
        simulated_zipf(scenario->functions ? scenario->functions : 60, 1000);
    if (scenario->slowdown > 0)
        simulated_slow_down(program, "f0", scenario->slowdown);
    g_autoptr(GRand) random = g_rand_new_with_seed(~g_str_hash(scenario->name));
    unsigned trials = g_test_slow() ? 200 : 10, alarms = 0, naive = 0, found = 0;
    for (unsigned trial = 0; trial < trials; trial++) {
        g_autoptr(Comparison) comparison = simulate(scenario, program, random);
        const Judgement *judgement = &comparison->judgement;
        g_assert_cmpint(judgement->total.verdict, !=, VERDICT_UNKNOWN);
        alarms += count_findings(judgement) > 0;
        g_auto(Judgement) as_independent = judge(&comparison->experiment);
        naive += as_independent.total.verdict != VERDICT_UNKNOWN && count_findings(&as_independent);
        found += change_in(&judgement->rows, simulated_column(program, "f0"))->verdict ==
                 VERDICT_INCREASE;
    }
    g_test_message("%s: of %u, %u have a finding (%u as independent runs), and %u name f0",
                   scenario->name, trials, alarms, naive, found);
    if (scenario->slowdown > 0 ? !is_plausible(trials - found, trials, 1 - scenario->least_found)
                               : !is_plausible(alarms, trials, 0.05))
        g_test_fail();
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        g_autofree char *path = g_strconcat("/series-rates/", scenarios[i].name, NULL);
        g_test_add_data_func(path, &scenarios[i], test_scenario);
    }
    return g_test_run();
}
