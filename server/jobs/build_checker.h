/* Finds out which files each build in stored series needs, and copies those of this host into the
 * archive, so that a deployment costs no names. See storage/catalog/series_builds.h. */
#pragma once

#include "server/jobs/job_thread.h"
#include "server/worker/context.h"
#include "server/worker/feed.h"

typedef struct {
    JobThread thread;
    const DecodeContext *decoding;
    JobThread *fetcher;

    pthread_mutex_t lock;
    Feed *current; /* of the check in progress, or NULL */
} BuildChecker;

void build_checker_init(BuildChecker *checker, const DecodeContext *decoding, JobThread *fetcher);

/* Ends the check in progress. Call it after job_thread_stop. */
void build_checker_cancel(BuildChecker *checker);
