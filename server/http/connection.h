/* A client's connection. It has a daemon only during a request, and a thread only while that has
 * work to do:
 *
 *     idle ──► preview ──► queue, if a push ──► daemon ──► idle again, or a lingering close
 */
#pragma once

#include "server/http/exchange.h"
#include "server/http/poller.h"

/* Takes over the socket. The connection frees itself when it ends, which the watchdog can force. */
void connection_open(Service *service, Poller *poller, Watchdog *watchdog, int socket,
                     const char *address);
