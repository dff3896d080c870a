/* The pipeline behind every view and export:
 *
 *     select profiles ──► pick an event ──► filter samples ──► transform stacks ──► render
 *        Selection           query_run      FilteredProfile       CallTree         top, flame, ...
 *
 * Nothing here knows of HTTP or SQL, so `convert` runs the same code on a fresh profile. */
#pragma once

#include "server/query/filter.h"

/* What a query covered. */
typedef struct {
    char *event, *unit;
    unsigned profiles, skipped;
    uint64_t samples, weight;
    bool has_memory;

    /* With series, `profiles` counts the sums that were read. `series` has no strings. */
    bool is_series;
    SeriesFacts series;
} Coverage;

/* Fills in all but what the samples tell. `coverage` starts zeroed. */
void coverage_of_series(Coverage *coverage, const SeriesFacts *facts);

void coverage_clear(Coverage *coverage);
json_t *coverage_to_json(const Coverage *coverage);

typedef bool ProfileVisitor(void *context, const FilteredProfile *filtered, GError **error);

/* Visits each selected profile that has the event. `coverage` starts zeroed, and must be cleared
 * whatever the result. */
bool query_run(Selection *selection, const Query *query, Detail detail, ProfileVisitor *visit,
               void *context, Coverage *coverage, GError **error);
