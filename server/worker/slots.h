/* Limits how many decodes compute at once. Waiters are served in order of arrival. */
#pragma once

#include <pthread.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t freed;
    uint64_t tickets_taken, tickets_admitted;
} Slots;

void slots_init(Slots *slots, unsigned count);
void slots_acquire(Slots *slots);
/* Takes a slot only when nobody else waits for one. */
void slots_acquire_spare(Slots *slots);

void slots_release(Slots *slots);
