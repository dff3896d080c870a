/* Work that another core may do ahead of time. Whoever needs the result does the work itself if no
 * helper has begun it, so a process without helpers, or with busy ones, gets the same result. */
#pragma once

typedef enum {
    ERRAND_IDLE,
    ERRAND_OFFERED,
    ERRAND_RUNNING,
} ErrandState;

/* Set the first two members and zero the rest. It must not move while it is offered. */
typedef struct AsyncTask {
    void (*run)(void *context);
    void *context;

    ErrandState state;
    struct AsyncTask *next;
} AsyncTask;

/* Gives this process helper threads for the `cpus` that it may use, until it ends. They have
 * started when it returns, so a sandbox may then forbid what starting takes. */
void async_tasks_start_threads(unsigned cpus);

/* `errand` is idle. Until it is so again, leave alone whatever it uses. Oldest go first. */
void async_task_offer(AsyncTask *errand);

/* Both leave it idle, and do nothing if it is. The first sees that it has run; the second drops it
 * unless it has begun. */
void async_task_finish(AsyncTask *errand);
void async_task_withdraw(AsyncTask *errand);
