/* Seeded histories of an imaginary program. Its functions have Zipf weights and lie under ten
 * callers, and a run's samples are Poisson about what the noise makes of them. */
#pragma once

#include "server/stats/steps_matrix.h"

/* From run `first` to before `end`, a function takes `factor` times as long. Functions count from
 * 1, heaviest first, and are the matrix's columns; 0 stands for all of them. */
typedef struct {
    uint32_t function;
    unsigned first, end;
    double factor;
} Planted;

/* Zero stands for the default. Noise is the deviation of a logarithm. */
typedef struct {
    unsigned runs;      /* 60 */
    uint32_t functions; /* 150 */
    double samples;     /* 20,000 a run */
    double zipf;        /* 1 */
    double own_noise;   /* 0.015; the machine's is 0.05 */

    double length_noise;
    double outliers;     /* the chance that a function takes up to 3 times as long in a run */
    double correlation;  /* of all noise, from one run to the next */
    double drift;        /* of each function, over the whole history */
    unsigned build_runs; /* so many runs share a build, whose noise is like a run's */
    Planted planted[4];
} HistoryPlan;

typedef struct {
    RunMatrix matrix;
    float **self, **inclusive;
    double *quanta;
} SimulatedHistory;

SimulatedHistory simulate_history(HistoryPlan plan, GRand *random);
void simulated_history_clear(SimulatedHistory *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SimulatedHistory, simulated_history_clear)
