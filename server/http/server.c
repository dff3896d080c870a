#include "server/http/server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "server/base/log.h"
#include "server/base/quota.h"
#include "server/http/access.h"
#include "server/http/peer_user.h"
#include "server/http/reply.h"
#include "server/http/watchdog.h"

/* There are more connections than requests, so that an idle one can always make room for a new one.
 */
enum {
    MAX_REQUESTS = 1000, /* in progress, of those that need a role */
    RESERVED_REQUESTS = 100,
    MAX_CONNECTIONS = 1300,
    CLOSING_CONNECTIONS =
        500, /* that were closed for a new one, and whose threads are yet to end */
    CONNECTION_MEMORY = 512 << 10, /* large reads make uploads fast; it also bounds the headers */
    LINGER_MS = 2000,
    LAST_REPLY_SECONDS = 2,
};

struct HttpServer {
    struct MHD_Daemon *daemon;
    Site site;
    char *stalled, *stalled_pipe; /* whole replies */
    Watchdog *watchdog;
    Quota requests;
    int listener; /* once it has been taken back */
};

typedef struct {
    Peer peer;
    Watch *watch;
} Connection;

typedef struct {
    Request request;
    const Route *route;
    Watch *watch;
    int64_t started;
    bool counted; /* in the quota of requests */
    bool answered;
    char *outcome; /* for the log */
} Exchange;

static Connection *connection_new(HttpServer *server, struct MHD_Connection *accepted) {
    int socket = MHD_get_connection_info(accepted, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const struct sockaddr *address =
        MHD_get_connection_info(accepted, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){{socket, "-"}, watch_begin(server->watchdog, socket)};
    getnameinfo(address,
                address->sa_family == AF_INET ? sizeof(struct sockaddr_in)
                                              : sizeof(struct sockaddr_in6),
                connection->peer.address, sizeof connection->peer.address, NULL, 0, NI_NUMERICHOST);
    connection->peer.is_owner = !server->site.access->team && peer_is_owner(socket);
    /* The kernel itself gives up on a client that stops reading a reply. */
    uint64_t seconds = server->site.limits.idle_seconds;
    int milliseconds = (int)MIN(seconds, INT_MAX / 1000) * 1000;
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
    watch_set_timeout(connection->watch, seconds, server->stalled);
    return connection;
}

static void on_connection(void *context, struct MHD_Connection *accepted, void **state,
                          enum MHD_ConnectionNotificationCode event) {
    HttpServer *server = context;
    bool started = event == MHD_CONNECTION_NOTIFY_STARTED;
    meter_connections(server->site.meter, started ? 1 : -1);
    if (started) {
        *state = connection_new(server, accepted);
    } else {
        g_autofree Connection *connection = g_steal_pointer(state);
        watch_end(connection->watch);
    }
}

static void refuse(Exchange *exchange, const GError *error) {
    reply_error(&exchange->request, error);
    exchange->outcome = g_strdup(error->message);
}

static enum MHD_Result send_reply(Exchange *exchange) {
    Request *request = &exchange->request;
    exchange->answered = true;
    watch_clear_timeout(exchange->watch);
    return MHD_queue_response(request->connection, request->status, request->response);
}

/* libmicrohttpd cannot reply in the middle of a body, and draining a live pipe first would never
 * end. So write the reply ourselves, and keep reading briefly so that no reset overtakes it. */
static enum MHD_Result refuse_mid_body(Exchange *exchange, const GError *error) {
    Request *request = &exchange->request;
    exchange->answered = true;
    exchange->outcome = g_strdup(error->message);
    request_release_body(request);
    int socket = request->peer->socket;
    g_autoptr(GString) message = raw_error_reply(request, error, &request->status);
    send(socket, message->str, message->len, MSG_NOSIGNAL);
    shutdown(socket, SHUT_WR);

    char discarded[1 << 16];
    int64_t end = g_get_monotonic_time() / 1000 + LINGER_MS;
    for (int64_t left = LINGER_MS; left > 0; left = end - g_get_monotonic_time() / 1000)
        if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, (int)left) <= 0 ||
            recv(socket, discarded, sizeof discarded, 0) <= 0)
            break;
    return MHD_NO;
}

static void await_body(const HttpServer *server, Exchange *exchange) {
    if (request_is_chunked(&exchange->request))
        watch_set_timeout(exchange->watch, server->site.limits.idle_pipe_seconds,
                          server->stalled_pipe);
    else
        watch_set_timeout(exchange->watch, server->site.limits.idle_seconds, server->stalled);
}

/* What needs no role is short, so it is always answered, and its connection counts as idle. */
static bool count_request(HttpServer *server, Exchange *exchange, GError **error) {
    if (exchange->route->role == ROLE_NONE)
        return true;
    exchange->counted = quota_take(&server->requests, request_client(&exchange->request));
    watch_set_busy(exchange->watch, exchange->counted);
    return exchange->counted ||
           fail(error, ERROR_BUSY,
                "%d requests are in progress, which is the limit; try again shortly", MAX_REQUESTS);
}

/* Everything that needs no body is checked here, where a refusal spares the client sending it. */
static enum MHD_Result begin(HttpServer *server, Exchange *exchange) {
    Request *request = &exchange->request;
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) allowed = g_string_new(NULL);
    bool has_body = request_is_chunked(request) || request_body_size(request);
    if (access_check_site(request, &error) &&
        (exchange->route = route_find(server->site.routes, request, allowed, &error)) &&
        access_check_role(request, exchange->route, &error) &&
        count_request(server, exchange, &error) && request_parse(request, &error) &&
        exchange->route->handle(request, &error)) {
        await_body(server, exchange);
        /* A reply that is queued this early closes the connection, so let it wait if it can. */
        return has_body && !request->body.take ? send_reply(exchange) : MHD_YES;
    }
    bool wrong_method = g_error_matches(error, STACKYARD_ERROR, ERROR_BAD_METHOD);
    if (has_body && !request_header(request, MHD_HTTP_HEADER_EXPECT) && !wrong_method)
        return refuse_mid_body(exchange, error);
    refuse(exchange, error);
    if (wrong_method)
        reply_header(request, MHD_HTTP_HEADER_ALLOW, allowed->str);
    return send_reply(exchange);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  G_GNUC_UNUSED const char *version, const char *data, size_t *size,
                                  void **state) {
    HttpServer *server = context;
    Exchange *exchange = *state;
    if (!exchange) {
        const Connection *own =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        *state = exchange = g_new(Exchange, 1);
        *exchange = (Exchange){
            .request = {server->site.app, connection, g_strdup(method), g_strdup(path),
                        server->site.access, &own->peer},
            .watch = own->watch,
            .started = g_get_monotonic_time(),
        };
        watch_clear_timeout(exchange->watch);
        return begin(server, exchange);
    }
    Request *request = &exchange->request;
    g_autoptr(GError) error = NULL;
    watch_clear_timeout(exchange->watch);
    if (*size == 0) {
        if (request->body.finish && !request->body.finish(request, &error))
            refuse(exchange, error);
        request_release_body(request);
        return send_reply(exchange);
    }
    if (!request->body.take)
        return MHD_NO;
    if (!request->body.take(request, data, *size, &error))
        return refuse_mid_body(exchange, error);
    *size = 0;
    await_body(server, exchange);
    return MHD_YES;
}

/* Never the query or a header, where a secret could be. */
static void log_exchange(const Exchange *exchange, double seconds) {
    const Request *request = &exchange->request;
    g_autofree char *status =
        exchange->answered
            ? g_strdup_printf("%u", request->status)
            : g_strdup(watch_has_expired(exchange->watch) ? "stalled after" : "broken off after");
    log_line("%s %s %.32s %.512s %s %.1f ms%s%s", request->peer->address,
             *request->caller.name ? request->caller.name : "-", request->method, request->path,
             status, seconds * 1000, exchange->outcome ? ": " : "",
             exchange->outcome ? exchange->outcome : "");
}

static void on_completed(void *context, G_GNUC_UNUSED struct MHD_Connection *connection,
                         void **state, G_GNUC_UNUSED enum MHD_RequestTerminationCode why) {
    g_autofree Exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    Request *request = &exchange->request;
    if (!exchange->answered && request->body.broken)
        request->body.broken(request);
    HttpServer *server = context;
    const Site *site = &server->site;
    if (exchange->counted)
        quota_release(&server->requests, request_client(request));
    watch_set_busy(exchange->watch, false);
    double seconds = (double)(g_get_monotonic_time() - exchange->started) / G_USEC_PER_SEC;
    log_exchange(exchange, seconds);
    meter_count(site->meter, exchange->route, exchange->answered ? request->status : 0, seconds);
    watch_set_timeout(exchange->watch, site->limits.idle_seconds,
                      NULL); /* an idle keep-alive connection gets no 408 */
    request_clear(request);
    g_free(exchange->outcome);
}

static char *stalled_reply(uint64_t seconds, const char *option) {
    g_autoptr(GError) error = NULL;
    error_set(&error, ERROR_STALLED, "the request stalled for %" G_GUINT64_FORMAT " s (%s)",
              seconds, option);
    return g_string_free(raw_error_reply(NULL, error, &(unsigned){0}), FALSE);
}

static void server_free(HttpServer *server) {
    watchdog_stop(server->watchdog);
    quota_clear(&server->requests);
    g_free(server->stalled);
    g_free(server->stalled_pipe);
    g_free(server);
}

HttpServer *http_server_start(int listener, Site site, GError **error) {
    HttpServer *server = g_new(HttpServer, 1);
    *server =
        (HttpServer){.site = site,
                     .stalled = stalled_reply(site.limits.idle_seconds, "--client-silence"),
                     .stalled_pipe = stalled_reply(site.limits.idle_pipe_seconds, "--pipe-silence"),
                     .watchdog = watchdog_start(MAX_CONNECTIONS),
                     .listener = -1};
    quota_init(&server->requests, MAX_REQUESTS, RESERVED_REQUESTS);
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL | MHD_USE_ITC,
        0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(MAX_CONNECTIONS + CLOSING_CONNECTIONS),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, server,
        MHD_OPTION_END);
    /* clang-format on */
    if (server->daemon)
        return server;
    error_set_errno(error, "cannot start the HTTP server");
    server_free(server);
    return NULL;
}

void http_server_stop_accepting(HttpServer *server) {
    server->listener = MHD_quiesce_daemon(server->daemon);
    shutdown(server->listener, SHUT_RDWR); /* it may not be closed before the daemon stops */
}

void http_server_stop_receiving(HttpServer *server) {
    watchdog_end_all_input(server->watchdog);
}

void http_server_stop(HttpServer *server) {
    /* Stopping the daemon cuts every connection, even one whose 201 is about to be sent. */
    watchdog_await_all(server->watchdog, LAST_REPLY_SECONDS);
    MHD_stop_daemon(server->daemon);
    fd_clear(&server->listener);
    server_free(server);
}
