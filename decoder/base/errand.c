#include "decoder/base/errand.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

enum {
    MAX_HELPERS = 2, /* a decode seldom has more errands at once */
    HELPER_STACK_SIZE = 1 << 20
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t offered = PTHREAD_COND_INITIALIZER, changed = PTHREAD_COND_INITIALIZER;
static Errand *waiting;
static unsigned helpers; /* that have come as far as their loop */

/* The link in the queue that leads to `errand`; for NULL, the one at its end. */
static Errand **link_to(const Errand *errand) {
    Errand **link = &waiting;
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
        Errand *errand = waiting;
        waiting = errand->next;
        errand->state = ERRAND_RUNNING;
        pthread_mutex_unlock(&lock);
        errand->run(errand->context);
        pthread_mutex_lock(&lock);
        errand->state = ERRAND_IDLE;
        pthread_cond_broadcast(&changed);
    }
}

void errands_start_helpers(unsigned cpus) {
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

void errand_offer(Errand *errand) {
    pthread_mutex_lock(&lock);
    errand->state = ERRAND_OFFERED;
    errand->next = NULL;
    *link_to(NULL) = errand;
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&offered);
}

/* Says whether it was still to be run. */
static bool take_back(Errand *errand) {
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

void errand_finish(Errand *errand) {
    if (take_back(errand))
        errand->run(errand->context);
}

void errand_withdraw(Errand *errand) {
    take_back(errand);
}
