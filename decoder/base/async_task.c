#include "decoder/base/async_task.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

enum {
    MAX_THREADS = 2, /* a decode seldom has more tasks at once */
    THREAD_STACK_SIZE = 1 << 20
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t task_queued = PTHREAD_COND_INITIALIZER,
                      state_changed = PTHREAD_COND_INITIALIZER;
static AsyncTask *queue;
static unsigned thread_count; /* threads that have entered their loop */

/* The queue link that points to `task`; for NULL, the link at the end of the queue. */
static AsyncTask **link_to(const AsyncTask *task) {
    AsyncTask **link = &queue;
    while (*link != task)
        link = &(*link)->next;
    return link;
}

G_NORETURN static void *run_tasks(G_GNUC_UNUSED void *unused) {
    pthread_mutex_lock(&lock);
    thread_count++;
    pthread_cond_broadcast(&state_changed);
    for (;;) {
        while (!queue)
            pthread_cond_wait(&task_queued, &lock);
        AsyncTask *task = queue;
        queue = task->next;
        task->state = ASYNC_TASK_RUNNING;
        pthread_mutex_unlock(&lock);
        task->run(task->context);
        pthread_mutex_lock(&lock);
        task->state = ASYNC_TASK_IDLE;
        pthread_cond_broadcast(&state_changed);
    }
}

void async_tasks_start_threads(unsigned cpus) {
    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setdetachstate(&options, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&options, THREAD_STACK_SIZE);
    pthread_t thread;
    pthread_mutex_lock(&lock);
    unsigned created = thread_count;
    while (created + 1 < cpus && created < MAX_THREADS &&
           pthread_create(&thread, &options, run_tasks, NULL) == 0)
        created++;
    while (thread_count < created)
        pthread_cond_wait(&state_changed, &lock);
    pthread_mutex_unlock(&lock);
    pthread_attr_destroy(&options);
}

void async_task_submit(AsyncTask *task) {
    pthread_mutex_lock(&lock);
    task->state = ASYNC_TASK_QUEUED;
    task->next = NULL;
    *link_to(NULL) = task;
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&task_queued);
}

/* Waits if the task is running, and dequeues it otherwise. True if it has yet to run. */
static bool dequeue_or_wait(AsyncTask *task) {
    pthread_mutex_lock(&lock);
    while (task->state == ASYNC_TASK_RUNNING)
        pthread_cond_wait(&state_changed, &lock);
    bool pending = task->state == ASYNC_TASK_QUEUED;
    if (pending)
        *link_to(task) = task->next;
    task->state = ASYNC_TASK_IDLE;
    pthread_mutex_unlock(&lock);
    return pending;
}

void async_task_finish(AsyncTask *task) {
    if (dequeue_or_wait(task))
        task->run(task->context);
}

void async_task_cancel(AsyncTask *task) {
    dequeue_or_wait(task);
}
