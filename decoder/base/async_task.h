/* A task that a background thread may run ahead of time. If no thread has started it when its
 * result is needed, the caller runs it. So the result is the same with no background threads, or
 * with busy ones. */
#pragma once

typedef enum {
    ASYNC_TASK_IDLE,
    ASYNC_TASK_QUEUED,
    ASYNC_TASK_RUNNING,
} AsyncTaskState;

/* It must not move in memory while it is queued or running. */
typedef struct AsyncTask {
    void (*run)(void *context);
    void *context;

    AsyncTaskState state;
    struct AsyncTask *next;
} AsyncTask;

static inline AsyncTask async_task_make(void (*run)(void *context), void *context) {
    return (AsyncTask){.run = run, .context = context};
}

/* Starts background threads for the `cpus` that the process may use. They run until it exits. They
 * are running when this returns, so a sandbox may then forbid the system calls that starting a
 * thread needs. */
void async_tasks_start_threads(unsigned cpus);

/* Queues an idle task; tasks run oldest first. Do not touch its data until it is idle again. */
void async_task_submit(AsyncTask *task);

/* Both leave the task idle, and do nothing if it already is. The first waits for it, or runs it on
 * this thread. The second cancels it, or waits for it if it has started. */
void async_task_finish(AsyncTask *task);
void async_task_cancel(AsyncTask *task);
