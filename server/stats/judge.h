/* Tells change from noise between two builds. docs/reference/comparing.md gives the method.
 * Everything in this folder but compare.c is a pure function of its matrices. */
#pragma once

#include "server/stats/change.h"
#include "server/stats/relative_error.h"

typedef struct {
    unsigned base_runs, runs;
    Change total;
    Changes rows;    /* by self weight, for each function that has any; in order of column */
    Changes callers; /* by inclusive weight, only for causes */

    double common_factor; /* by which the unchanged functions grew together */
    Verdict common_verdict;
} Judgement;

/* For independent runs. */
Judgement judge(const Experiment *experiment);

/* For runs that depend on each other: no error is taken to be less than `errors` has it. A side may
 * then have one run. Every level is divided by `looks`. */
Judgement judge_with_errors(const Experiment *experiment, const ColumnErrors *errors, double looks);

/* Only the means, with every verdict unknown. */
Judgement judge_nothing(const Experiment *experiment);

void judgement_clear(Judgement *judgement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Judgement, judgement_clear)
