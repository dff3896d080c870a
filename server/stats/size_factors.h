/* What is common to a run, such as its length and the machine's speed. It is estimated from the
 * reference: the functions that did not change. */
#pragma once

#include "server/stats/moments.h"

typedef struct {
    const Runs *base, *candidate;
    uint32_t columns, runs;

    /* By run, the baseline's first. The baseline's mean is 1. */
    double *factors;
    double error_squared; /* of one of them, relative to it */

    /* By run, the reference's values over their means, summed with `precisions` as weights. */
    double *sums;
    double *means, *precisions; /* by column; the precision is 0 outside the reference */
    double precision;           /* their sum */
} SizeFactors;

/* `changed` marks the columns that are known to have changed, and may be NULL. */
SizeFactors size_factors_fit(const Runs *base, const Runs *candidate, uint32_t columns,
                             const bool *changed);
void size_factors_clear(SizeFactors *factors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SizeFactors, size_factors_clear)

/* Each function's moments with the factors divided out. One that weighs much in the reference is
 * set against the others only, or it would hide its own noise and its own change. That gives it
 * more relative variance than they have, which goes to `extra` by column, unless that is NULL. */
Moments *size_factors_apply(const SizeFactors *self, double *extra);
