/* Fetches missing symbol files from debuginfod servers, in the background: a silent server must
 * never hold up an upload. What comes back is treated as an upload, and its build-id is checked. */
#pragma once

#include "server/jobs/job_thread.h"
#include "storage/store.h"

typedef struct {
    JobThread chore;
    struct Ingest *ingest;
    Store *store;
    char **servers;              /* base URLs; may be NULL */
    int64_t *silent_until;       /* for each: it could not be reached, so skip it for now */
    GHashTable *refusals_logged; /* a line of the log to when it was written last */
} Fetcher;

/* Borrows its arguments. */
void fetcher_start(Fetcher *fetcher, struct Ingest *ingest, Store *store, char **servers);

/* After job_thread_stop on its chore. */
void fetcher_join(Fetcher *fetcher);
