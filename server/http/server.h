/* The HTTP transport: a thread for each connection, so a handler may block. */
#pragma once

#include "server/http/router.h"

typedef struct HttpServer HttpServer;

/* Takes over the listening socket. */
HttpServer *http_server_start(int listener, const Route *routes, App *app, GError **error);

/* The steps of stopping, in order. The last waits for every handler to return. */
void http_server_stop_accepting(HttpServer *server);
void http_server_stop_receiving(HttpServer *server);
void http_server_stop(HttpServer *server);
