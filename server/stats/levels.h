/* Shares out the 5% of comparisons in which unchanged code may get a finding: a weighted Bonferroni
 * correction. A level follows a function's weight over both sides, and not which has more. */
#pragma once

#include "server/stats/moments.h"

#define TOTAL_LEVEL 0.01
#define FUNCTIONS_LEVEL 0.026
#define CALLERS_LEVEL 0.012

/* A test that only follows up on a finding cannot add a false alarm, so it needs no correction. */
#define FOLLOW_UP_LEVEL 0.05

/* For telling whether the runs of the two sides differ as a whole, which is no finding. */
#define COMMON_LEVEL 0.01

/* Each gives a level for every column, or 0 if it is not to be tested. The caller frees them. */
double *levels_of_functions(const Moments *self, uint32_t columns);
double *levels_of_callers(const Experiment *experiment, const Moments *self,
                          const Moments *inclusive);
