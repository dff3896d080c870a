#include "server/jobs/job_thread.h"

#include <glib.h>

static void sleep_until_woken(JobThread *thread) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += thread->interval_seconds;
    pthread_mutex_lock(&thread->lock);
    while (!thread->woken && !thread->stopping &&
           pthread_cond_clockwait(&thread->changed, &thread->lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    thread->woken = false;
    pthread_mutex_unlock(&thread->lock);
}

static void *run(void *data) {
    JobThread *thread = data;
    while (!job_thread_is_stopping(thread))
        if (!thread->step(thread->context))
            sleep_until_woken(thread);
    return NULL;
}

void job_thread_init(JobThread *thread, JobStep *step, void *context, unsigned interval_seconds) {
    *thread = (JobThread){step, context, interval_seconds, .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
}

void job_thread_start(JobThread *thread) {
    if (pthread_create(&thread->thread, NULL, run, thread) != 0)
        g_error("cannot start a thread");
}

static void raise_flag(JobThread *thread, bool *flag) {
    pthread_mutex_lock(&thread->lock);
    *flag = true;
    pthread_cond_signal(&thread->changed);
    pthread_mutex_unlock(&thread->lock);
}

void job_thread_wake(JobThread *thread) {
    raise_flag(thread, &thread->woken);
}

void job_thread_stop(JobThread *thread) {
    raise_flag(thread, &thread->stopping);
}

bool job_thread_is_stopping(JobThread *thread) {
    pthread_mutex_lock(&thread->lock);
    bool stopping = thread->stopping;
    pthread_mutex_unlock(&thread->lock);
    return stopping;
}

void job_thread_join(JobThread *thread) {
    pthread_join(thread->thread, NULL);
}
