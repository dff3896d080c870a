/* The result of `top`, which top.c and totals.c fill. */
#pragma once

#include "server/query/query.h"

typedef struct TopRow {
    const char *name, *module;       /* `module` is NULL unless the rows are functions */
    uint64_t samples, self, latency; /* of the samples that end here */
    uint64_t total;                  /* of the stacks that pass through, each counted once */
    const struct TopRow *divisor;    /* set by top_divide; NULL if there is no such row */
} TopRow;

typedef struct Top {
    Coverage coverage;
    bool has_modules;
    Names names;
    Vec(TopRow) rows; /* by `self`, descending */
} Top;
