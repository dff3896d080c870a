#include "server/api/common/limiter.h"

#include <errno.h>
#include <unistd.h>

#include "decoder/base/error.h"

void limiter_init(Limiter *limiter, unsigned slots, int64_t timeout, const char *name) {
    *limiter = (Limiter){.slots = slots, .timeout = timeout, .name = name};
    sem_init(&limiter->free_slots, 0, slots);
}

Limiter *limiter_acquire(Limiter *limiter, GError **error) {
    int64_t end = g_get_monotonic_time() + limiter->timeout;
    struct timespec deadline = {end / G_USEC_PER_SEC, end % G_USEC_PER_SEC * 1000};
    if (TEMP_FAILURE_RETRY(sem_clockwait(&limiter->free_slots, CLOCK_MONOTONIC, &deadline)) == 0)
        return limiter;
    error_set(error, ERROR_BUSY,
              "%s are at their limit of %u at once (--max-queries); try again shortly",
              limiter->name, limiter->slots);
    return NULL;
}

void limiter_release(Limiter *limiter) {
    sem_post(&limiter->free_slots);
}

unsigned limiter_in_use(Limiter *limiter) {
    int free_slots = 0;
    sem_getvalue(&limiter->free_slots, &free_slots);
    return limiter->slots - (unsigned)free_slots;
}
