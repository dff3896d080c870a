/* Ends connections that stall, and idle ones when there are too many. libmicrohttpd's own timeout
 * cannot: it counts the time that a handler spends working as idleness. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Watchdog Watchdog;
typedef struct Watch Watch;

typedef enum {
    WATCH_IDLE,
    WATCH_UNADMITTED, /* it holds a buffer while it waits for its client, and is in no quota */
    WATCH_BUSY,       /* it is never ended to make room */
} WatchState;

/* Past `max_unadmitted` in that state, each new one ends the one that has waited longest. */
Watchdog *watchdog_start(unsigned max_connections, unsigned max_unadmitted);

/* Every watch must have ended. */
void watchdog_stop(Watchdog *watchdog);

/* Whether the limit of connections is reached, and all of them are busy. */
bool watchdog_is_full(Watchdog *watchdog);

/* Ends the connection that has waited longest for its client, of those that are not busy. */
void watchdog_end_longest_idle(Watchdog *watchdog);

/* At the limit of connections, a new watch ends the longest idle one. End the watch before the
 * socket is closed, so that a reused descriptor is never hit. */
Watch *watch_begin(Watchdog *watchdog, int socket);
void watch_end(Watch *watch);

/* Shuts the socket down in `seconds`, unless this is called again first. Just before, it sends
 * `last_reply`, which must outlast the watch and may be NULL. */
void watch_set_timeout(Watch *watch, uint64_t seconds, const char *last_reply);
void watch_clear_timeout(Watch *watch);

/* The time between these two does not count towards the timeout. */
void watch_pause(Watch *watch);
void watch_resume(Watch *watch);

void watch_set_state(Watch *watch, WatchState state);
bool watch_has_expired(const Watch *watch);

/* Calls shutdown() on every socket. After SHUT_RD, replies can still be sent. */
void watchdog_shut_down_all(Watchdog *watchdog, int how);

/* Waits until every watch has ended, for at most `seconds`. Says whether they have. */
bool watchdog_await_all(Watchdog *watchdog, unsigned seconds);
