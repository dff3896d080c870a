/* How much functions vary from run to run, learnt from all of them. Each function borrows from this
 * fit, because its own few runs say little about its variance. */
#pragma once

#include "server/query/matrix.h"

/* One function's values within a build, once the size factors are divided out. */
typedef struct {
    double mean, per_sample;
    double variance, freedom;
} Spread;

typedef struct {
    double log_mean;
    double scale;   /* of the fitted variance, for functions of about this mean */
    double freedom; /* how many runs' worth of evidence the fit is for them */
} NoiseBand;

typedef struct {
    /* variance = linear * mean + counting * mean * per_sample + relative * mean^2 */
    double linear, counting, relative;
    double floor;         /* what rounding to a whole quantum adds */
    Vec(NoiseBand) bands; /* heaviest first; never empty */
} Noise;

/* Spreads with a mean of 0 are ignored. `quantum` is as in Run. */
Noise noise_fit(const Spread *spreads, uint32_t count, double quantum);
void noise_clear(Noise *noise);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Noise, noise_clear)

/* The variance that is expected of one run's value. It is above 0. */
double noise_variance(const Noise *noise, double mean, double per_sample);

/* The weight of that expectation, in degrees of freedom. */
double noise_freedom(const Noise *noise, double mean);
