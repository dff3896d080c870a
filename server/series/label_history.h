/* Which labels the selected series had in each interval of a range, and where a version changed. */
#pragma once

#include "server/export/run_facts.h"
#include "server/series/layout.h"
#include "server/series/selection.h"
#include "server/stats/steps_series.h"

typedef struct {
    Transition transition;
    char *key;
    int64_t time; /* Unix milliseconds at which the new value began to take over */
} Rollout;

typedef Vec(Rollout) Rollouts;

void rollouts_clear(Rollouts *rollouts);

typedef struct {
    const Edges *edges;
    const unsigned *buckets; /* by run */
    RunFacts *runs;
    unsigned count;
} Intervals;

/* Gives each run the values that most of its recording had, and appends the rollouts of the labels
 * that name code, oldest first. The selection has been divided for its event, and is divided anew.
 */
bool read_label_history(SeriesSelection *selection, Intervals intervals, Rollouts *rollouts,
                        GError **error);
