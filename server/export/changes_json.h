/* A scan's findings as the `changes` route's JSON. It needs no archive. */
#pragma once

#include "server/export/measure.h"
#include "server/stats/steps_findings.h"

typedef struct {
    Measure measure;
    unsigned limit; /* of changes; 0 for all */
    bool has_threshold;
    double threshold; /* percent of the total */
    int64_t since;    /* Unix seconds; the gate passes over what could be seen before */
} ChangesOptions;

/* Parts of a query that selects the scanned series. Each parameter has an & after it. */
typedef struct {
    const char *query;        /* all but the times, the event and the measure */
    const char *base_matches; /* its matches again, for a baseline */
} SeriesLinks;

typedef struct {
    int64_t time;        /* Unix seconds */
    const char *version; /* the key of a label whose two values were compared, or NULL */
} SeriesPlace;

typedef struct {
    const char *event, *unit; /* NULL if nothing is selected */
    const char *base_url;
    const RunFacts *runs;     /* by run of the matrix */
    const char *const *names; /* by its column */
    const Scan *scan;
    const Findings *findings;

    unsigned skipped;
    unsigned older_runs, lighter_functions, uncompared_steps; /* what the limits left out */

    /* For series, whose runs are intervals of time. */
    struct {
        SeriesLinks links;         /* all NULL for profiles */
        double interval;           /* seconds */
        const SeriesPlace *places; /* by finding */
    } series;
} ChangesReport;

json_t *changes_to_json(const ChangesReport *report, ChangesOptions options);
