/* How far apart two sides' means can be because they are of different processes. */
#pragma once

#include "server/query/matrix.h"
#include "server/stats/relative_error.h"

typedef struct {
    double base_count, count; /* the processes, counting those that ran briefly for less */
    /* The squared differences between each process's parts of the two sides, added up. It is 0 for
     * the same processes, and 1 / base_count + 1 / count if no process is on both sides. */
    double turnover;
} Processes;

/* The runs are groups of processes, and there are at least three. With `only_lasting`, counting
 * noise is left out. The caller clears the result. */
ColumnErrors errors_of_processes(const Experiment *groups, Processes processes, bool only_lasting);
