/* A comparison as the `diff` route's JSON, without its `url`. It needs no server and no archive. */
#pragma once

#include "server/export/diff_side.h"
#include "server/export/measure.h"
#include "server/stats/compare.h"

enum {
    MOST_RUNS_LISTED = 50 /* a side; beyond it rows leave out each run's value */
};

typedef struct {
    Measure measure; /* from measure_parse */
    bool has_threshold;
    double threshold; /* percent of the baseline's total */
    unsigned limit;   /* of rows; 0 for all */
} DiffOptions;

/* Reads a percentage such as "2" or "0.5%". */
bool threshold_parse(const char *text, double *percent);

/* All but the notes and the description of the sides. */
json_t *comparison_to_json(const Comparison *comparison, DiffOptions options);

json_t *diff_to_json(DiffSide base, DiffSide candidate, DiffOptions options, GError **error);
