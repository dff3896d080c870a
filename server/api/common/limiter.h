/* Limits how many requests do something at once. The others wait for a slot, up to a timeout. */
#pragma once

#include <glib.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    sem_t free_slots;
    unsigned slots;
    int64_t timeout;  /* microseconds */
    const char *name; /* of what is limited, for the error message: "queries" */
} Limiter;

void limiter_init(Limiter *limiter, unsigned slots, int64_t timeout, const char *name);

/* Takes a slot and returns `limiter`, which the caller must release; or NULL and ERROR_BUSY. */
Limiter *limiter_acquire(Limiter *limiter, GError **error);
void limiter_release(Limiter *limiter);

/* How many slots are taken. */
unsigned limiter_in_use(Limiter *limiter);
