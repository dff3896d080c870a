#include "server/worker/slots.h"

#include <stdbool.h>

/* Each has its own condition, so that a release wakes one thread however many wait. */
typedef struct {
    pthread_cond_t admitted;
    bool has_slot;
} Waiter;

void slots_init(Slots *slots, unsigned count) {
    *slots = (Slots){PTHREAD_MUTEX_INITIALIZER, count};
}

static void acquire(Slots *slots, GQueue *queue) {
    pthread_mutex_lock(&slots->lock);
    Waiter self = {PTHREAD_COND_INITIALIZER, slots->free != 0};
    GList link = {&self};
    if (self.has_slot)
        slots->free--;
    else
        g_queue_push_tail_link(queue, &link);
    while (!self.has_slot)
        pthread_cond_wait(&self.admitted, &slots->lock);
    pthread_mutex_unlock(&slots->lock);
    pthread_cond_destroy(&self.admitted);
}

void slots_acquire(Slots *slots) {
    acquire(slots, &slots->waiters);
}

void slots_acquire_spare(Slots *slots) {
    acquire(slots, &slots->spare_waiters);
}

void slots_release(Slots *slots) {
    pthread_mutex_lock(&slots->lock);
    const GList *next =
        g_queue_pop_head_link(slots->waiters.length ? &slots->waiters : &slots->spare_waiters);
    if (next) {
        Waiter *waiter = next->data;
        waiter->has_slot = true;
        pthread_cond_signal(&waiter->admitted);
    } else {
        slots->free++;
    }
    pthread_mutex_unlock(&slots->lock);
}
