/* Compacts series, applies their retention, and removes the objects that neither needs. */
#pragma once

#include "server/jobs/job_thread.h"
#include "storage/store.h"

/* In seconds; 0 keeps everything. */
typedef struct {
    uint64_t series, slices;
} SeriesRetention;

typedef struct {
    JobThread thread;
    Store *store;
    SeriesRetention retention;
    int64_t expiry_due;     /* monotonic */
    unsigned grace_seconds; /* for which a query may still read a replaced object */
} Compactor;

void compactor_init(Compactor *compactor, Store *store, SeriesRetention retention,
                    unsigned query_seconds);
