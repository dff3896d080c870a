/* Ends connections that stall, and idle ones when there are too many. libmicrohttpd's own timeout
 * cannot: it counts the time that a handler spends working as idleness. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Watchdog Watchdog;
typedef struct Watch Watch;

/* Past `max_connections`, each new watch ends the connection that has been idle for longest. */
Watchdog *watchdog_start(unsigned max_connections);

/* Every watch must have ended. */
void watchdog_stop(Watchdog *watchdog);

/* End the watch before the socket is closed, so that a reused descriptor is never hit. */
Watch *watch_begin(Watchdog *watchdog, int socket);
void watch_end(Watch *watch);

/* Shuts the socket down in `seconds`, unless this is called again first. Just before, it sends
 * `last_reply`, which must outlast the watch and may be NULL. */
void watch_set_timeout(Watch *watch, uint64_t seconds, const char *last_reply);
void watch_clear_timeout(Watch *watch);

/* A connection is idle until it is said to be busy. */
void watch_set_busy(Watch *watch, bool busy);
bool watch_has_expired(const Watch *watch);

/* Makes every connection see the end of its input. Replies can still be sent. */
void watchdog_end_all_input(Watchdog *watchdog);

/* Waits until every watch has ended, for at most `seconds`. */
void watchdog_await_all(Watchdog *watchdog, unsigned seconds);
