/* How much of a decode's input has arrived: shared by the thread that receives it and
 * the thread that supervises its worker. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t bytes, samples;
} Progress;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Progress progress;
    uint64_t wake_at; /* the size that the waiter is interested in */
    bool ended, cancelled, broke;
    int channel; /* to the worker, for cancelling it; -1 if there is none */
} Feed;

void feed_init(Feed *feed);
void feed_grow(Feed *feed, uint64_t bytes);

/* `broke` says that the connection ended before the body did. */
void feed_end(Feed *feed, bool broke);
bool feed_broke(Feed *feed);

/* Makes the decode stop soon, whatever it is doing. */
void feed_cancel(Feed *feed);
bool feed_is_cancelled(Feed *feed);

Progress feed_progress(Feed *feed);

/* The input's size, if all of it has come; or else 0. */
uint64_t feed_whole_size(Feed *feed);

/* Notes the samples read so far, waits until there are bytes past `offset` or never will be, and
 * gives the size. */
uint64_t feed_wait(Feed *feed, uint64_t offset, uint64_t samples);

void feed_set_channel(Feed *feed, int channel);
