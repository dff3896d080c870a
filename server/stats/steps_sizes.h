/* What is common to all functions of a run, such as the machine's speed and the run's length. */
#pragma once

#include "server/stats/steps_matrix.h"

typedef struct {
    double *sizes;      /* by run; each is above 0, and the caller frees them */
    double correlation; /* of the heavy functions from run to run, net of the sizes */
} SizeFactors;

SizeFactors size_factors_over_time(const RunMatrix *matrix);
