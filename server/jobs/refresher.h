/* Decodes queued profiles again, one at a time, newest first, in slots that uploads leave free. */
#pragma once

#include "server/jobs/job_thread.h"
#include "server/worker/supervisor.h"

typedef struct {
    JobThread chore;
    DecodeContext *workshop;
    JobThread *follower; /* woken after each refresh, which may have met new modules */

    pthread_mutex_t lock;
    Feed *current;
} Refresher;

void refresher_start(Refresher *refresher, DecodeContext *workshop, JobThread *follower);

/* Abandons the refresh in progress, which stays in the queue, and waits for the thread. */
void refresher_stop(Refresher *refresher);

/* A pipe whose connection broke may end cleanly between two records, so only the server knows. */
void warn_of_broken_connection(Profile *profile, uint64_t size);
