/* Holds a judgement against a threshold, which is a fraction of the baseline's total. */
#pragma once

#include "server/stats/judge.h"

enum {
    MOST_RUNS_NEEDED = 10000
};

typedef enum {
    GATE_FAIL,      /* something rose significantly by more than the threshold */
    GATE_PASS,      /* nothing did, and no interval reaches the threshold */
    GATE_UNDECIDED, /* nothing did, but an interval reaches it */
    GATE_UNKNOWN,   /* a side has fewer than two runs */
} GateVerdict;

typedef enum {
    EXCESS_TOTAL,
    EXCESS_CALLER,
    EXCESS_FUNCTION,
} ExcessKind;

typedef struct {
    ExcessKind kind;
    uint32_t column;
    double fraction; /* of the baseline's total */
} Excess;

typedef struct {
    GateVerdict verdict;
    Vec(Excess) over; /* callers, functions whose cause is not listed, then the total */
    bool functions_settled, total_settled;

    /* The runs a side that would find a rise of the threshold four times in five, in any function
     * and in the total; 0 if unknown or over MOST_RUNS_NEEDED. They follow from the noise within
     * each side, and not from the difference between the sides. */
    unsigned runs_needed, total_runs_needed;
} Gate;

Gate gate_of(const Judgement *judgement, double threshold);
void gate_clear(Gate *gate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gate, gate_clear)

/* The largest of the functions' `detectable`. */
double detectable_in_any_function(const Judgement *judgement);
