/* One request and its reply: access, routing, the handler's calls, and the line in the log. */
#pragma once

#include "server/base/quota.h"
#include "server/http/site.h"
#include "server/http/watchdog.h"

enum {
    MAX_REQUESTS = 1000, /* in progress, of those that need a role */
    RESERVED_REQUESTS = 100,
};

/* What all exchanges share. */
typedef struct {
    Site site;
    char *stalled, *stalled_pipe; /* whole replies */
    Quota requests;
} Service;

void service_init(Service *service, Site site);
void service_clear(Service *service);

/* What the exchanges of one connection share. */
typedef struct {
    Service *service;
    Peer peer;
    Watch *watch;
    bool is_counted; /* its request is in the quota */
} RemoteClient;

/* Starts the time for which the client may be silent in the middle of a request. */
void remote_client_await_input(const RemoteClient *client, bool is_chunked);

typedef struct Exchange Exchange;

/* These follow libmicrohttpd's calls: once with the head, then with each piece of the body, then
 * with a size of 0. The end comes whether or not those did. */
Exchange *exchange_new(RemoteClient *client, struct MHD_Connection *connection, const char *method,
                       const char *path);
enum MHD_Result exchange_begin(Exchange *exchange);
enum MHD_Result exchange_continue(Exchange *exchange, const char *data, size_t *size);
void exchange_end(Exchange *exchange);
