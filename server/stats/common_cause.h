/* When most functions grew alike, the size factors take that out. It still has a cause if one
 * caller holds nearly all of it, while the rest of the program stayed as it was. */
#pragma once

#include "server/stats/change.h"
#include "server/stats/moments.h"

/* Adds that caller to `callers`, if there is one. `inclusive` has no size factors divided out, and
 * a column whose level is 0 is no candidate. */
void add_common_cause(const Experiment *experiment, const Moments *inclusive, const double *levels,
                      const Change *total, const Changes *rows, Changes *callers);
