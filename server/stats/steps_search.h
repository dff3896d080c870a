/* Finds the lasting steps of one function. */
#pragma once

#include "server/stats/steps_evidence.h"

typedef struct {
    uint32_t column;
    bool is_inclusive;
    Split split;               /* its sides reach to the neighbouring steps */
    unsigned earliest, latest; /* the runs that could be the first after it */
    double before, after;      /* levels, net of the size factors */
    double standard_error;     /* of their difference */
} Step;

typedef Vec(Step) Steps;

/* Whether its level moves gradually. */
bool track_drifts(Track *track);

/* Appends the steps of the loaded track, oldest first, and leaves its spikes marked. The caller
 * sets their columns. */
void track_find_steps(Track *track, Doubt doubt, Steps *steps);
