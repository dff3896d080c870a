/* Limits how many decodes compute at once. Waiters are served in order of arrival. */
#pragma once

#include <glib.h>
#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    unsigned free; /* 0 while anyone waits */
    GQueue waiters, spare_waiters;
} Slots;

void slots_init(Slots *slots, unsigned count);
void slots_acquire(Slots *slots);
/* Takes a slot only when nobody else waits for one. */
void slots_acquire_spare(Slots *slots);

void slots_release(Slots *slots);
