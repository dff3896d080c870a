/* Where a step lies, and where else it might. */
#pragma once

#include "server/stats/steps_evidence.h"

typedef struct {
    uint32_t column;
    bool is_inclusive;
    Split split;                           /* its sides reach to the neighbouring steps */
    unsigned earliest, latest;             /* the runs that could be the first after it */
    unsigned loose_earliest, loose_latest; /* the same, for one of a great many steps */
    double before, after;                  /* levels, net of the size factors */
    double standard_error;                 /* of their difference */
} Step;

/* `split` has passed the test that gave `evidence`. The result's column is 0. */
Step place_step(const Track *track, Split split, StepEvidence evidence);
