/* The input of a scan for steps: every function's weight in each run, oldest first. It is dense and
 * by column, because a scan reads one function at a time. */
#pragma once

#include "server/query/matrix.h"

/* It owns none of its arrays. */
typedef struct {
    unsigned runs;
    uint32_t columns;
    float *const *self, *const *inclusive; /* by column, then by run; TOTAL_COLUMN is above 0 */
    const double *quanta;                  /* by run: the mean value of one sample */
} RunMatrix;
