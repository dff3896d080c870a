/* Deletes what has outlived its retention, erases deleted text, and returns free space to the
 * disk. It looks for work each second. */
#pragma once

#include "server/jobs/job_thread.h"
#include "storage/store.h"

/* In seconds since the upload or, for symbols, the last use; 0 keeps them all. */
typedef struct {
    uint64_t profiles, originals, symbols;
} Retention;

/* A job that reads much of the archive, and so must not follow every single deletion. */
typedef struct {
    bool is_wanted;
    int64_t not_before; /* monotonic */
} Pass;

typedef struct {
    JobThread thread;
    Store *store;
    Retention retention;
    Pass symbols, names, shrinking;
    int64_t expiry_not_before; /* after a failure */
    int64_t symbols_due;       /* they age even while nothing is deleted */
} Housekeeper;

/* Wake its thread after a deletion. */
void housekeeper_init(Housekeeper *housekeeper, Store *store, Retention retention);
