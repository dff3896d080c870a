/* The means and variances of a matrix's columns. */
#pragma once

#include "server/stats/noise.h"

typedef struct {
    Spread base, candidate;
} Moments;

/* One for each column, for the caller to free. Each run's values are first divided by its factor:
 * the baseline's runs have the first of `factors`, which may be NULL. */
Moments *moments_of(const Runs *base, const Runs *candidate, uint32_t columns,
                    const double *factors);

Spread spread_of(const double *values, unsigned count);

/* Both sides as one, each about its own mean. A side that lacks the function says nothing. */
Spread moments_pooled(const Moments *moments);

/* Over the runs of both sides. */
static inline double moments_mean(const Moments *moments) {
    double n = moments->base.freedom + 1, m = moments->candidate.freedom + 1;
    return (n * moments->base.mean + m * moments->candidate.mean) / (n + m);
}

/* The variance of the difference between the two means, by their own variances. */
static inline double moments_error_squared(const Moments *moments) {
    return moments->base.variance / (moments->base.freedom + 1) +
           moments->candidate.variance / (moments->candidate.freedom + 1);
}

/* The mean of every run's quantum, divided likewise. */
double quantum_of(const Runs *base, const Runs *candidate, const double *factors);
