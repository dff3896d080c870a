/* When work for a request must stop: at its time limit, or once its client has gone. It belongs to
 * one thread at a time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Times are g_get_monotonic_time's. */
typedef struct {
    int64_t end;       /* 0 for none */
    int client;        /* its TCP socket */
    int64_t next_look; /* at the socket */
    bool abandoned;
} Deadline;

/* It has no `end` yet. The client is first looked at after a moment, so one that shuts down its
 * sending side and then waits, as `nc` does, still gets quick answers. */
Deadline deadline_for(int client);

/* Fails with ERROR_TOO_COSTLY or ERROR_CANCELLED, and from then on always. NULL never fails. */
bool deadline_check(Deadline *deadline, GError **error);
