/* Decodes queued profiles again, one at a time, newest first, in slots that uploads leave free. */
#pragma once

#include "server/jobs/renewer.h"
#include "server/worker/supervisor.h"

typedef struct {
    JobThread thread;
    int64_t retried; /* the key of a profile whose refresh has just failed for the first time */
    DecodeContext *decoding;
    Renewer *renewer;
    JobThread *fetcher; /* woken after each refresh, which may have met new modules */

    pthread_mutex_t lock;
    Feed *current;
} Refresher;

/* Queues the profiles that an older decoder made. */
void refresher_init(Refresher *refresher, DecodeContext *decoding, Renewer *renewer,
                    JobThread *fetcher);

/* After job_thread_stop: ends the refresh in progress, which stays in the queue. */
void refresher_cancel(Refresher *refresher);
