/* Limits how many requests do something at once. The others wait a while, and are then refused. */
#pragma once

#include <glib.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    sem_t free_places;
    unsigned places;
    int64_t patience;      /* microseconds */
    const char *occupants; /* for the refusal, such as "queries" */
} Gate;

void gate_init(Gate *gate, unsigned places, int64_t patience, const char *occupants);

/* The gate, which the caller must leave; or NULL and ERROR_BUSY. */
Gate *gate_enter(Gate *gate, GError **error);
void gate_leave(Gate *gate);

unsigned gate_occupancy(Gate *gate);
