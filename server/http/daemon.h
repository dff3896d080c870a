/* A libmicrohttpd daemon that borrows one socket for as long as a request is in progress. The
 * library keeps a connection's whole buffer resident until it closes, so idle connections are not
 * left with it. A daemon has no thread: any thread may run it, one at a time, and handlers may
 * block.
 */
#pragma once

#include "server/http/exchange.h"

typedef struct Daemon Daemon;

/* `memory` is the size of its buffer, which bounds a request's head and each read. NULL if the
 * server is out of descriptors. */
Daemon *daemon_new(RemoteClient *client, size_t memory);

typedef enum {
    DAEMON_WAITING,  /* run it again when daemon_descriptor is readable */
    DAEMON_RETURNED, /* its requests are answered, and the socket can carry more */
    DAEMON_CLOSED,   /* the connection is to be closed */
} DaemonState;

/* Reads, handles and writes until it would have to wait for the client. A request that is in the
 * quota waits here for up to `wait_ms` each time. */
DaemonState daemon_run(Daemon *daemon, int wait_ms);
int daemon_descriptor(const Daemon *daemon);

/* Unless the socket was returned, this ends the connection and any request on it. */
void daemon_free(Daemon *daemon);
