/* A push: its body is received whole, decoded by a worker, and appended to the log of series. */
#pragma once

#include "server/ingest/ingest.h"
#include "storage/series/log.h"

typedef struct {
    const char *client; /* whose quota it counts against */
    uint64_t size;      /* of its body, or 0 if that is not announced */
    json_t *request;    /* for the protocol's reader; see decoder/push/envelope.h */

    /* These overrule what the body says. Times are Unix milliseconds, or 0. */
    GHashTable *labels; /* may be NULL */
    int64_t start, length;
    const char *format; /* may be NULL */
    GivenEvent event;
} SeriesPushOptions;

typedef struct SeriesPush SeriesPush;

/* It takes references to, or copies of, what the options point to. */
SeriesPush *series_push_begin(Ingest *ingest, const SeriesPushOptions *options, GError **error);
bool series_push_append(SeriesPush *push, const void *data, size_t size, GError **error);

typedef struct {
    const Slice *slices; /* they last as long as the push */
    unsigned count;
    SliceOutcomes outcomes;
} PushOutcome;

/* Returns once the slices are durable. */
bool series_push_finish(SeriesPush *push, SeriesLog *log, PushOutcome *outcome, GError **error);

void series_push_free(SeriesPush *push);
