/* Says when a request's work must stop: at its time limit, or once its client has disconnected.
 * Only one thread may use it at a time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Times are g_get_monotonic_time's. */
typedef struct {
    int64_t end;        /* 0 for none */
    int client;         /* its TCP socket */
    int64_t next_check; /* when to check the socket next */
    bool abandoned;
} Deadline;

/* Makes a deadline with no `end`. The socket is first checked after a short delay, so a client that
 * shuts down its sending side and then waits, as `nc` does, still gets quick answers. */
Deadline deadline_for(int client);

/* Fails with ERROR_TOO_COSTLY or ERROR_CANCELLED, and keeps failing afterwards. NULL never
 * fails. */
bool deadline_check(Deadline *deadline, GError **error);
