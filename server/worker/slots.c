#include "server/worker/slots.h"

void slots_init(Slots *slots, unsigned count) {
    *slots = (Slots){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, count};
}

void slots_acquire(Slots *slots) {
    pthread_mutex_lock(&slots->lock);
    for (uint64_t ticket = slots->tickets_taken++; ticket >= slots->tickets_admitted;)
        pthread_cond_wait(&slots->freed, &slots->lock);
    pthread_mutex_unlock(&slots->lock);
}

void slots_acquire_spare(Slots *slots) {
    pthread_mutex_lock(&slots->lock);
    while (slots->tickets_taken >= slots->tickets_admitted)
        pthread_cond_wait(&slots->freed, &slots->lock);
    slots->tickets_taken++;
    pthread_mutex_unlock(&slots->lock);
}

void slots_release(Slots *slots) {
    pthread_mutex_lock(&slots->lock);
    slots->tickets_admitted++;
    pthread_cond_broadcast(&slots->freed);
    pthread_mutex_unlock(&slots->lock);
}
