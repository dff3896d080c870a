/* One side of a comparison, and what its runs have in common. */
#pragma once

#include "server/export/run_facts.h"
#include "server/query/runs.h"

typedef struct {
    Selection *selection;
    const Query *query;
    const RunFacts *facts; /* of each profile of the selection, in its order */
} DiffSide;

/* The profiles of a side that were compared, which are those that have the event. */
typedef struct {
    const RunFacts *facts;
    const Query *query;
    const Runs *runs;
    const Coverage *coverage;
} ComparedSide;

/* The seconds of a run's recording that the query's `start` and `end` leave. */
double run_seconds(const RunFacts *run, const Query *query);

/* Their mean; 0 if some run does not say. */
double side_duration(const ComparedSide *side);

/* An array, newest first. */
json_t *side_ids(const ComparedSide *side);

/* These give distinct values as the keys of an object. */
json_t *side_label_values(const ComparedSide *side, const char *key);
json_t *side_recorded_names(const ComparedSide *side);

/* Adds to the key's array in a side's `labels`, which lists the first few distinct values. */
void add_label_value(json_t *labels, const char *key, json_t *value);

/* The reply's `base` or `candidate`. */
json_t *side_to_json(const ComparedSide *side);
