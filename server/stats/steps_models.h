/* Fits the rival accounts of some runs: one level, a step, a line, and a level that wanders. */
#pragma once

#include "server/stats/steps_track.h"

typedef struct {
    /* Minus twice each one's log-likelihood, but for a constant. `step` may wander too. */
    double level, line, walk, step;

    /* Of the step. Variances are multiples of track_variance at the runs' level. */
    double gain;           /* the squared errors that it removes */
    double information;    /* the inverse of its variance, for noise of scale 1 */
    double scale, freedom; /* of the noise that is left */
    double correlation;    /* of that noise, from run to run */
} Models;

/* A wandering level is fitted beneath the step only where it gains more than `penalty`. */
Models fit_models(const Track *track, Split split, double penalty);
