/* What a run's weights are divided by before runs are compared. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "server/export/run_facts.h"

typedef enum {
    MEASURE_ABSOLUTE,
    MEASURE_RATE,  /* by its seconds of recording */
    MEASURE_SHARE, /* by its total */
    MEASURE_PER_LABEL,
} MeasureKind;

/* It borrows the text that it was parsed from. */
typedef struct {
    MeasureKind kind;
    const char *name;  /* as the API spells it */
    const char *label; /* of MEASURE_PER_LABEL */
} Measure;

/* NULL means absolute. */
bool measure_parse(const char *text, Measure *measure, GError **error);

/* 1 for a share, which only the stacks can give. Fails, naming the run, if it has no divisor. */
bool measure_divisor(Measure measure, const RunFacts *run, double *divisor, GError **error);
