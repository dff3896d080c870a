/* Decides which steps in series are changes. The scan takes runs to be nearly independent and of
 * one program, and intervals of series are neither. So it only proposes places, as do new versions,
 * and what changed at each is what a comparison of the series before and after it finds. */
#pragma once

#include "server/stats/compare.h"
#include "server/stats/steps_findings.h"

enum {
    MOST_INTERVALS = 100 /* into which a range is cut */
};

/* A matrix, and the arrays that it borrows. */
typedef struct {
    RunMatrix matrix;
    Vec(unsigned) profiles; /* by run: its Run.profile */
    float *values, **columns;
    double *quanta;
} DenseRuns;

/* Leaves out the runs that have no weight. */
DenseRuns dense_runs_of(const Build *build, uint32_t columns);
void dense_runs_clear(DenseRuns *runs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DenseRuns, dense_runs_clear)

/* The runs from the first that is partly after a change to the first that is wholly so. */
typedef struct {
    unsigned earliest, at, latest;
} Transition;

typedef Vec(Transition) Transitions;

/* `end` is excluded. */
typedef struct {
    unsigned first, end;
} RunRange;

/* Embed it in an implementation. */
typedef struct SeriesSource {
    const char *const *names; /* by column of the scan's matrix */
    Transitions rollouts;     /* of new versions, oldest first */
    /* `looks` is as in Replication. */
    Comparison *(*compare)(struct SeriesSource *source, RunRange before, RunRange after,
                           double looks, GError **error);
} SeriesSource;

/* As explain_steps. `*uncompared` counts the places that there was no room for. */
bool confirm_steps(const Scan *scan, SeriesSource *source, Findings *findings, unsigned *uncompared,
                   GError **error);
