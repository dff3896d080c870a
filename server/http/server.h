/* The HTTP transport: a thread for each connection, so a handler may block. */
#pragma once

#include "server/http/meter.h"

typedef struct HttpServer HttpServer;

typedef struct {
    uint64_t idle_seconds;
    uint64_t idle_pipe_seconds; /* within a chunked body: perf writes only when its buffer fills */
} ClientLimits;

/* What is served, and to whom. */
typedef struct {
    const Route *routes;
    App *app;
    const Access *access;
    Meter *meter;
    ClientLimits limits;
} Site;

/* Takes over the listening socket. */
HttpServer *http_server_start(int listener, Site site, GError **error);

/* The steps of stopping, in order. The last waits for every handler to return. */
void http_server_stop_accepting(HttpServer *server);
void http_server_stop_receiving(HttpServer *server);
void http_server_stop(HttpServer *server);
