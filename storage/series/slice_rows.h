/* Adds a slice's rows to the catalog: its series, its digest, and its part in the log. For
 * storage/ only. */
#pragma once

#include "storage/series/slice.h"

/* Of the series that had a push within the last hour. */
typedef struct {
    unsigned per_service, total;
} SeriesLimits;

/* Counts of active series, which are taken only when a series is new, and then kept for a while. */
typedef struct {
    SeriesLimits limits;
    GHashTable *by_service;  /* "" stands for all */
    int64_t counted;         /* by the monotonic clock */
    Vec(int64_t *) admitted; /* a count for each time that the present push has raised it */
} SeriesCounts;

SeriesCounts series_counts_new(SeriesLimits limits);
void series_counts_clear(SeriesCounts *counts);

/* The new series of a refused push take no room from others. */
void series_counts_end_push(SeriesCounts *counts, bool is_refused);

typedef enum {
    SLICE_REFUSED, /* with `*refusal`; the caller undoes what was written */
    SLICE_STORED,
    SLICE_REPEATED,
    SLICE_EXPIRED, /* retention has already deleted its hour */
    SLICE_OUTCOME_COUNT,
} SliceOutcome;

/* A step of a transaction. The packed profile lies at `offset` in `object`. */
SliceOutcome slice_insert(Db *db, SeriesCounts *counts, const Slice *slice, const char *object,
                          uint64_t offset, GError **refusal);
