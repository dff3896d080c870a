#include "server/api/gate.h"

#include <errno.h>
#include <unistd.h>

#include "decoder/base/error.h"

void gate_init(Gate *gate, unsigned places, int64_t patience, const char *occupants) {
    *gate = (Gate){.places = places, .patience = patience, .occupants = occupants};
    sem_init(&gate->free_places, 0, places);
}

Gate *gate_enter(Gate *gate, GError **error) {
    int64_t end = g_get_monotonic_time() + gate->patience;
    struct timespec deadline = {end / G_USEC_PER_SEC, end % G_USEC_PER_SEC * 1000};
    if (TEMP_FAILURE_RETRY(sem_clockwait(&gate->free_places, CLOCK_MONOTONIC, &deadline)) == 0)
        return gate;
    error_set(error, ERROR_BUSY,
              "%s are at their limit of %u at once (--max-queries); try again shortly",
              gate->occupants, gate->places);
    return NULL;
}

void gate_leave(Gate *gate) {
    sem_post(&gate->free_places);
}

unsigned gate_occupancy(Gate *gate) {
    int free_places = 0;
    sem_getvalue(&gate->free_places, &free_places);
    return gate->places - (unsigned)free_places;
}
