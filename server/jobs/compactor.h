/* Compacts series, and removes the objects that compaction has replaced. */
#pragma once

#include "server/jobs/job_thread.h"
#include "storage/store.h"

typedef struct {
    JobThread thread;
    Store *store;
    unsigned grace_seconds; /* for which a query may still read a replaced object */
} Compactor;

void compactor_init(Compactor *compactor, Store *store, unsigned query_seconds);
