/* Decodes queued profiles again, one at a time, newest first, in slots that uploads leave free. */
#pragma once

#include "server/ingest/chore.h"
#include "server/ingest/supervisor.h"

typedef struct {
    Chore chore;
    Workshop *workshop;
    Chore *follower; /* woken after each refresh, which may have met new modules */

    pthread_mutex_t lock;
    Feed *current;
} Refresher;

void refresher_start(Refresher *refresher, Workshop *workshop, Chore *follower);

/* Abandons the refresh in progress, which stays in the queue, and waits for the thread. */
void refresher_stop(Refresher *refresher);

/* A pipe whose connection broke may end cleanly between two records, so only the server knows. */
void warn_of_broken_connection(Profile *profile, uint64_t size);
