/* A thread for background work whose queue is in the archive: it works until there is none left,
 * then sleeps until it is woken or its interval has passed. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    /* Does one piece of work, and says whether there may be more right now. */
    bool (*step)(void *context);
    void *context;
    unsigned interval_seconds;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken, stopping;
} JobThread;

/* Call on one whose first three members are set and the rest zeroed. */
void job_thread_start(JobThread *chore);
void job_thread_wake(JobThread *chore);

/* The step in progress may poll job_thread_is_stopping; job_thread_join waits for it to return. */
void job_thread_stop(JobThread *chore);
bool job_thread_is_stopping(JobThread *chore);
void job_thread_join(JobThread *chore);
