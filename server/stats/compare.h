/* Tells change from noise between two sets of runs.
 *
 * The run is the unit of replication, because runs of one build differ far more than their sample
 * counts suggest. Each function's self weights get Welch's test, and Holm's correction keeps the
 * chance of any false alarm among all the functions and the total at 5%. */
#pragma once

#include "server/query/runs.h"

typedef enum {
    VERDICT_INCREASE,
    VERDICT_DECREASE,
    VERDICT_NOISE,
    VERDICT_UNKNOWN, /* a side has fewer than two runs */
} Verdict;

typedef struct {
    const char *name;
    double before, after;         /* means */
    uint64_t base_weight, weight; /* summed over the runs, whatever the measure */
    double low, high; /* of the change; it excludes 0 just when the verdict is a change */
    Verdict verdict;
    uint32_t column; /* in each run's values */
} Change;

typedef struct {
    CallTree *tree; /* it has the names, and each side's coverage */
    Runs base, candidate;
    Change total;
    Vec(Change) rows; /* increases, decreases, then the rest; each largest first */
} Comparison;

/* With `by_share`, each run's weights are divided by its total. */
Comparison *compare(Side base, Side candidate, bool by_share, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)
