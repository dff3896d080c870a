/* A limit on things in use at once that no one client can exhaust for the others. Up to `limit`
 * they go to whoever asks. The `reserve` beyond that goes only to clients that hold few. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct {
    pthread_mutex_t lock;
    GHashTable *held; /* a client's name to how many it holds */
    unsigned taken, limit, reserve;
} Quota;

void quota_init(Quota *quota, unsigned limit, unsigned reserve);
void quota_clear(Quota *quota);

/* False if there is none for this client. */
bool quota_take(Quota *quota, const char *client);
void quota_release(Quota *quota, const char *client);
