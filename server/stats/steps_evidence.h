/* Whether the runs on two sides of a place differ by a step, and not by noise, spikes or drift. */
#pragma once

#include "server/stats/steps_track.h"

/* Twice the log-likelihood that two levels gain over one, for noise of scale 1. It is 0 unless each
 * side has FEWEST_RUNS_AT_A_LEVEL. */
double split_gain(const Track *track, Split split);

/* The difference of the two levels over their mean: from 0 to 2. */
double split_move(const Track *track, Split split);

/* Whether the level moves, and in a way that a step there does not explain. */
bool split_shows_drift(const Track *track, Split split);

typedef struct {
    double level;       /* the chance of a false step that is allowed in the whole track */
    double correlation; /* from run to run, as other functions have it */
    double drift;       /* from 0, where other functions are steady, to 1, where many drift */
    double usual_move;  /* the `split_move` of their best places */
} Doubt;

typedef struct {
    double strength;       /* at least 1 for a step */
    double standard_error; /* of the difference of the levels */
    double scale;          /* of the noise of `split_gain` */
} StepEvidence;

StepEvidence split_evidence(const Track *track, Split split, Doubt doubt);
