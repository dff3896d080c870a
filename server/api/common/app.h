/* What handlers work on: `request->app`. */
#pragma once

#include "server/api/common/limiter.h"
#include "server/http/meter.h"
#include "server/http/reply.h"
#include "server/ingest/upload.h"
#include "server/jobs/jobs.h"
#include "server/series/naming.h"
#include "storage/catalog/snapshot.h"
#include "storage/series/log.h"

struct App {
    Store *store;
    Ingest *ingest;
    SeriesLog *series;
    unsigned max_profiles; /* that one query merges */
    uint64_t query_seconds;
    char **source_paths; /* may be NULL */
    Meter *meter;
    Jobs *jobs;
    Namer *namer;

    /* Both bound memory. An export keeps its result for as long as its client takes to read it, so
     * it is counted apart, where it holds up no other query. */
    Limiter queries, exports;
};

/* Sets up the limiters, once `query_seconds` is set. */
static inline void app_limit_queries(App *app, unsigned slots) {
    int64_t timeout = (int64_t)app->query_seconds * G_USEC_PER_SEC / 3;
    limiter_init(&app->queries, slots, timeout, "queries");
    limiter_init(&app->exports, slots, timeout, "exports");
}
