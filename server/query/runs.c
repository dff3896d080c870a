#include "server/query/runs.h"

typedef struct {
    uint64_t weight, samples;
} Sum;

typedef struct {
    Runs *runs;
    const double *divisors;
    bool by_share;
    Vec(Sum) sums;
} Collector;

static bool collect_run(void *context, const CallTree *tree, const FilteredProfile *filtered,
                        const HashedNode *node_of_stack, G_GNUC_UNUSED GError **error) {
    Collector *self = context;
    self->sums.count = 0;
    vec_extend(&self->sums, tree->calls.count);
    for (uint32_t i = 0; i < filtered->tally_count; i++) {
        Sum *sum =
            &self->sums.at[tree->nodes.at[node_of_stack[filtered->tallies[i].stack].node].call];
        sum->weight += filtered->tallies[i].weight;
        sum->samples += filtered->tallies[i].samples;
    }
    self->sums.at[TOTAL_COLUMN] = (Sum){filtered->weight, filtered->samples};
    double divisor = self->by_share ? (double)filtered->weight
                                    : (self->divisors ? self->divisors[filtered->index] : 1);
    Run run = {.profile = filtered->index};
    for (uint32_t column = 0; column < self->sums.count; column++) {
        Sum sum = self->sums.at[column];
        double value = sum.weight ? (double)sum.weight / divisor : 0;
        if (sum.weight)
            vec_push(&run.values, (RunValue){column, value, value / (double)MAX(sum.samples, 1)});
    }
    vec_push(self->runs, run);
    return true;
}

static int by_column(const void *key, const void *value) {
    return ORDER(*(const uint32_t *)key, ((const RunValue *)value)->column);
}

double run_value(const Run *run, uint32_t column) {
    const RunValue *found = run->values.count ? bsearch(&column, run->values.at, run->values.count,
                                                        sizeof *found, by_column)
                                              : NULL;
    return found ? found->value : 0;
}

CallTree *runs_collect(Side base, Side candidate, bool by_share, Runs *base_runs,
                       Runs *candidate_runs, GError **error) {
    Collector collector = {candidate_runs, candidate.divisors, .by_share = by_share};
    TreeShape shape = {
        .key = BY_NAME, .across_builds = true, .after_merge = collect_run, .context = &collector};
    g_autoptr(CallTree) tree = call_tree_build(candidate.selection, candidate.query, shape, error);
    collector.runs = base_runs;
    collector.divisors = base.divisors;
    bool collected = tree && call_tree_add_baseline(tree, base.selection, base.query, shape, error);
    vec_clear(&collector.sums);
    return collected ? g_steal_pointer(&tree) : NULL;
}

void runs_clear(Runs *runs) {
    for (uint32_t i = 0; i < runs->count; i++)
        vec_clear(&runs->at[i].values);
    vec_clear(runs);
}
