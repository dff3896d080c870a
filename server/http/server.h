/* The HTTP transport. Handlers may block, and the calls for one request may come on different
 * threads. A connection that waits for its client holds no thread. */
#pragma once

#include "server/http/site.h"

typedef struct HttpServer HttpServer;

/* Takes over the listening socket. */
HttpServer *http_server_start(int listener, Site site, GError **error);

/* The steps of stopping, in order. The last waits for every handler to return. */
void http_server_stop_accepting(HttpServer *server);
void http_server_stop_receiving(HttpServer *server);
void http_server_stop(HttpServer *server);
