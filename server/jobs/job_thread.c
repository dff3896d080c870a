#include "server/jobs/job_thread.h"

#include <glib.h>

static void rest(JobThread *chore) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += chore->interval_seconds;
    pthread_mutex_lock(&chore->lock);
    while (!chore->woken && !chore->stopping &&
           pthread_cond_clockwait(&chore->changed, &chore->lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    chore->woken = false;
    pthread_mutex_unlock(&chore->lock);
}

static void *run(void *data) {
    JobThread *chore = data;
    while (!job_thread_is_stopping(chore))
        if (!chore->step(chore->context))
            rest(chore);
    return NULL;
}

void job_thread_start(JobThread *chore) {
    pthread_mutex_init(&chore->lock, NULL);
    pthread_cond_init(&chore->changed, NULL);
    if (pthread_create(&chore->thread, NULL, run, chore) != 0)
        g_error("cannot start a thread");
}

static void raise_flag(JobThread *chore, bool *flag) {
    pthread_mutex_lock(&chore->lock);
    *flag = true;
    pthread_cond_signal(&chore->changed);
    pthread_mutex_unlock(&chore->lock);
}

void job_thread_wake(JobThread *chore) {
    raise_flag(chore, &chore->woken);
}

void job_thread_stop(JobThread *chore) {
    raise_flag(chore, &chore->stopping);
}

bool job_thread_is_stopping(JobThread *chore) {
    pthread_mutex_lock(&chore->lock);
    bool stopping = chore->stopping;
    pthread_mutex_unlock(&chore->lock);
    return stopping;
}

void job_thread_join(JobThread *chore) {
    pthread_join(chore->thread, NULL);
}
