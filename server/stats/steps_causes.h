/* Decides which steps are changes, and under what name. Totals cannot tell who calls whom, so the
 * runs on the two sides of each step are compared, which names causes and moved work. */
#pragma once

#include "server/stats/compare.h"
#include "server/stats/steps_findings.h"

/* Where the runs' stacks are. Embed it in an implementation. */
typedef struct RunSource {
    const char *const *names; /* by column of the scan's matrix */
    Comparison *(*compare)(struct RunSource *source, const StepSides *sides, GError **error);
} RunSource;

/* Fills zeroed findings, which the caller clears whatever the result. `*uncompared` counts the
 * smallest groups of steps, if there are too many to compare them all. */
bool explain_steps(const Scan *scan, RunSource *source, Findings *findings, unsigned *uncompared,
                   GError **error);
