/* What a comparison says of one function, one caller or the total. */
#pragma once

#include "server/query/matrix.h"

typedef enum {
    VERDICT_INCREASE,
    VERDICT_DECREASE,
    VERDICT_MOVED, /* its weight went to another function, or came from one */
    VERDICT_NOISE,
    VERDICT_UNKNOWN, /* a side has fewer than two runs; only the means and `change` are set */
} Verdict;

typedef struct {
    uint32_t column;
    Verdict verdict;
    double before, after; /* means */
    double change;        /* after - before, net of the common factor and of moved work */
    double low, high;     /* holds `change` and after - before */
    double detectable;    /* the change that would be found four times in five */
    uint32_t cause;       /* the column of the caller that accounts for it, or 0 */
    uint32_t moved_with;  /* the column that most of its moved weight went to or came from, or 0 */

    /* Of its test. */
    double standard_error, freedom;
    double level, margin;  /* its part of the 5%, and how far from 0 `change` must be at that */
    double variance_slope; /* how a run's variance grows with the mean */

    /* Of after - before, which has no size factors divided out. */
    double raw_error;
    double raw_part;     /* the part of `change` that it must show */
    bool raw_is_tested;  /* it must be significant instead */
    bool raw_is_ignored; /* the common factor is known to be load, so the interval may lack it */
} Change;

typedef Vec(Change) Changes;

/* Sets the verdict, the interval and `detectable` from the estimate and its test. */
void change_decide(Change *change, double level, unsigned runs);

/* What `detectable` would be with `wanted` runs a side, for a change from these many. */
double change_detectable_with(const Change *change, unsigned base_runs, unsigned runs,
                              unsigned wanted);

static inline bool is_change(Verdict verdict) {
    return verdict == VERDICT_INCREASE || verdict == VERDICT_DECREASE;
}

/* The API's word for it. */
static inline const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {"increase", "decrease", "moved", "noise", "unknown"};
    return names[verdict];
}
