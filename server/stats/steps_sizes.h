/* What is common to all functions of a run, such as the machine's speed and the run's length. */
#pragma once

#include "server/stats/steps_evidence.h"
#include "server/stats/steps_matrix.h"

typedef struct {
    double *sizes; /* by run; each is above 0, and the caller frees them */
    Doubt doubt;   /* what the heavy functions show, net of the sizes; its level is 0 */
} SizeFactors;

SizeFactors size_factors_over_time(const RunMatrix *matrix);
