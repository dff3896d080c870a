/* A thread for one kind of background job. It works until none is left, then sleeps until it is
 * woken or its interval has passed. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Does one piece of work, and says whether there may be more right now. */
typedef bool JobStep(void *context);

typedef struct {
    JobStep *step;
    void *context;
    unsigned interval_seconds; /* the step may change it */

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken, stopping;
} JobThread;

/* It may be woken from then on, even before it is started. */
void job_thread_init(JobThread *thread, JobStep *step, void *context, unsigned interval_seconds);
void job_thread_start(JobThread *thread);
void job_thread_wake(JobThread *thread);

/* The step in progress may poll job_thread_is_stopping; job_thread_join waits for it to return. */
void job_thread_stop(JobThread *thread);
bool job_thread_is_stopping(JobThread *thread);
void job_thread_join(JobThread *thread);
