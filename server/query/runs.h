/* A sparse matrix of runs by functions, which is the input of server/stats. Each profile is a run,
 * and each value a family's self weight. */
#pragma once

#include "server/query/call_tree.h"

/* Columns are the tree's calls. The root's is no function, so it holds the run's total. */
enum {
    TOTAL_COLUMN = 0
};

typedef struct {
    Selection *selection;
    const Query *query;
    const double *divisors; /* of each selected profile's weights; may be NULL */
} Side;

typedef struct {
    uint32_t column;
    double value, per_sample;
} RunValue;

typedef struct {
    unsigned profile;     /* its index in the selection */
    Vec(RunValue) values; /* by column; those that are absent are 0 */
} Run;

typedef Vec(Run) Runs;

/* Fills the runs of two sides, which the caller clears whatever the result. The tree names their
 * columns. With `by_share`, each run's weights are divided by its total. */
CallTree *runs_collect(Side base, Side candidate, bool by_share, Runs *base_runs,
                       Runs *candidate_runs, GError **error);
void runs_clear(Runs *runs);

double run_value(const Run *run, uint32_t column);
