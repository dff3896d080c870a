/* Whether the runs on two sides of a place differ by a step, and not by noise, spikes or drift. */
#pragma once

#include "server/stats/steps_track.h"

/* The runs from `first` to before `at` are one side, and those from there to before `end` the
 * other. */
typedef struct {
    unsigned first, at, end;
} Split;

/* Twice the log-likelihood that two levels gain over one, for noise of scale 1. It is 0 unless each
 * side has FEWEST_RUNS_AT_A_LEVEL. */
double split_gain(const Track *track, Split split);

typedef struct {
    double level;       /* the chance of a false step that is allowed in the whole track */
    double correlation; /* from run to run, as other functions have it */
} Doubt;

typedef struct {
    double strength;       /* at least 1 for a step */
    double standard_error; /* of the difference of the levels */
    double scale;          /* of the noise of `split_gain` */
} Evidence;

Evidence split_evidence(const Track *track, Split split, Doubt doubt);
