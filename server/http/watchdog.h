/* Ends connections that stall. libmicrohttpd's own timeout cannot: it counts the time that a
 * handler spends working as idleness. */
#pragma once

typedef struct Watchdog Watchdog;
typedef struct Watch Watch;

Watchdog *watchdog_start(void);

/* Every watch must have ended. */
void watchdog_stop(Watchdog *watchdog);

/* End the watch before the socket is closed, so that a reused descriptor is never hit. */
Watch *watch_begin(Watchdog *watchdog, int socket);
void watch_end(Watch *watch);

enum {
    NO_TIME_LIMIT = 0
};

/* Shuts the socket down in `seconds`, unless this is called again first. */
void watch_allow(Watch *watch, unsigned seconds);

/* Makes every connection see the end of its input. Replies can still be sent. */
void watchdog_end_all_input(Watchdog *watchdog);

/* Waits until every watch has ended, for at most `seconds`. */
void watchdog_await_all(Watchdog *watchdog, unsigned seconds);
