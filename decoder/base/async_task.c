#include "decoder/base/async_task.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

enum {
    MAX_HELPERS = 2, /* a decode seldom has more errands at once */
    HELPER_STACK_SIZE = 1 << 20
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t offered = PTHREAD_COND_INITIALIZER, changed = PTHREAD_COND_INITIALIZER;
static AsyncTask *waiting;
static unsigned helpers; /* that have come as far as their loop */

/* The link in the queue that leads to `errand`; for NULL, the one at its end. */
static AsyncTask **link_to(const AsyncTask *errand) {
    AsyncTask **link = &waiting;
    while (*link != errand)
        link = &(*link)->next;
    return link;
}

G_NORETURN static void *help(G_GNUC_UNUSED void *unused) {
    pthread_mutex_lock(&lock);
    helpers++;
    pthread_cond_broadcast(&changed);
    for (;;) {
        while (!waiting)
            pthread_cond_wait(&offered, &lock);
        AsyncTask *errand = waiting;
        waiting = errand->next;
        errand->state = ERRAND_RUNNING;
        pthread_mutex_unlock(&lock);
        errand->run(errand->context);
        pthread_mutex_lock(&lock);
        errand->state = ERRAND_IDLE;
        pthread_cond_broadcast(&changed);
    }
}

void async_tasks_start_threads(unsigned cpus) {
    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setdetachstate(&options, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&options, HELPER_STACK_SIZE);
    pthread_t thread;
    pthread_mutex_lock(&lock);
    unsigned made = helpers;
    while (made + 1 < cpus && made < MAX_HELPERS &&
           pthread_create(&thread, &options, help, NULL) == 0)
        made++;
    while (helpers < made)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    pthread_attr_destroy(&options);
}

void async_task_offer(AsyncTask *errand) {
    pthread_mutex_lock(&lock);
    errand->state = ERRAND_OFFERED;
    errand->next = NULL;
    *link_to(NULL) = errand;
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&offered);
}

/* Says whether it was still to be run. */
static bool take_back(AsyncTask *errand) {
    pthread_mutex_lock(&lock);
    while (errand->state == ERRAND_RUNNING)
        pthread_cond_wait(&changed, &lock);
    bool undone = errand->state == ERRAND_OFFERED;
    if (undone)
        *link_to(errand) = errand->next;
    errand->state = ERRAND_IDLE;
    pthread_mutex_unlock(&lock);
    return undone;
}

void async_task_finish(AsyncTask *errand) {
    if (take_back(errand))
        errand->run(errand->context);
}

void async_task_withdraw(AsyncTask *errand) {
    take_back(errand);
}
