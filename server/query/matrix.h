/* A sparse matrix of runs by functions, which is the input of server/stats. */
#pragma once

#include <stdbool.h>

#include "decoder/base/vec.h"

/* Column 0 is no function. It holds the run's total. */
enum {
    TOTAL_COLUMN = 0
};

typedef struct {
    uint32_t column;
    float samples; /* at least 1 */
    double value;  /* above 0 */
} Cell;

typedef struct {
    unsigned profile; /* its index in the selection */
    double quantum;   /* the least by which two of its values can differ, such as one sample */
    Vec(Cell) cells;  /* by column; those that are absent are 0 */
} Run;

typedef Vec(Run) Runs;

double run_value(const Run *run, uint32_t column);
void runs_clear(Runs *runs);

/* The runs of one build. Both matrices have the same runs in the same order. */
typedef struct {
    Runs self;
    Runs inclusive; /* a function's weight with its callees', each stack counted once */
} Build;

void build_clear(Build *build);

/* A node of the call tree of both builds. Node 0 is the root. */
typedef struct {
    uint32_t parent; /* always a lower index */
    uint32_t column;
    double before, after; /* its mean self value in each build */
} Path;

typedef struct {
    uint32_t columns;
    Build base, candidate;
    Vec(Path) paths;
} Experiment;

void experiment_clear(Experiment *experiment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Experiment, experiment_clear)
