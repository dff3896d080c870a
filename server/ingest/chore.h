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
} Chore;

/* Call on one whose first three members are set and the rest zeroed. */
void chore_start(Chore *chore);
void chore_wake(Chore *chore);

/* The step in progress may poll chore_is_stopping; chore_join waits for it to return. */
void chore_stop(Chore *chore);
bool chore_is_stopping(Chore *chore);
void chore_join(Chore *chore);
