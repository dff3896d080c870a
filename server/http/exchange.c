#include "server/http/exchange.h"

#include "decoder/base/error.h"
#include "server/base/log.h"
#include "server/http/access.h"
#include "server/http/reply.h"

struct Exchange {
    Request request;
    RemoteClient *client;
    const Route *route;
    int64_t started;
    bool answered;
    char *outcome; /* for the log */
};

static char *stalled_reply(uint64_t seconds, const char *option) {
    g_autoptr(GError) error = NULL;
    error_set(&error, ERROR_STALLED, "the request stalled for %" G_GUINT64_FORMAT " s (%s)",
              seconds, option);
    return g_string_free(raw_error_reply(NULL, error, &(unsigned){0}), FALSE);
}

void service_init(Service *service, Site site) {
    *service = (Service){site, stalled_reply(site.limits.idle_seconds, "--client-silence"),
                         stalled_reply(site.limits.idle_pipe_seconds, "--pipe-silence")};
    quota_init(&service->requests, MAX_REQUESTS, RESERVED_REQUESTS);
}

void service_clear(Service *service) {
    quota_clear(&service->requests);
    g_free(service->stalled);
    g_free(service->stalled_pipe);
}

void remote_client_await_input(const RemoteClient *client, bool is_chunked) {
    const Service *service = client->service;
    if (is_chunked)
        watch_set_timeout(client->watch, service->site.limits.idle_pipe_seconds,
                          service->stalled_pipe);
    else
        watch_set_timeout(client->watch, service->site.limits.idle_seconds, service->stalled);
}

Exchange *exchange_new(RemoteClient *client, struct MHD_Connection *connection, const char *method,
                       const char *path) {
    const Site *site = &client->service->site;
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){
        .request = {site->app, connection, g_strdup(method), g_strdup(path), site->access,
                    &client->peer},
        .client = client,
        .started = g_get_monotonic_time(),
    };
    return exchange;
}

static void refuse(Exchange *exchange, const GError *error) {
    reply_error(&exchange->request, error);
    exchange->outcome = g_strdup(error->message);
}

static enum MHD_Result send_reply(Exchange *exchange) {
    Request *request = &exchange->request;
    exchange->answered = true;
    watch_clear_timeout(exchange->client->watch);
    return MHD_queue_response(request->connection, request->status, request->response);
}

/* libmicrohttpd cannot reply in the middle of a body, and draining a live pipe first would never
 * end. So write the reply ourselves, and have the connection closed. */
static enum MHD_Result refuse_mid_body(Exchange *exchange, const GError *error) {
    Request *request = &exchange->request;
    exchange->answered = true;
    exchange->outcome = g_strdup(error->message);
    request_release_body(request);
    int socket = request->peer->socket;
    g_autoptr(GString) message = raw_error_reply(request, error, &request->status);
    send(socket, message->str, message->len, MSG_NOSIGNAL);
    return MHD_NO;
}

/* What needs no role is short, so it is always answered, and its connection counts as idle. */
static bool count_request(Exchange *exchange, GError **error) {
    if (exchange->route->role == ROLE_NONE)
        return true;
    RemoteClient *client = exchange->client;
    client->is_counted = quota_take(&client->service->requests, request_client(&exchange->request));
    return client->is_counted ||
           fail(error, ERROR_BUSY,
                "%d requests are in progress, which is the limit; try again shortly", MAX_REQUESTS);
}

/* Everything that needs no body is checked here, where a refusal spares the client sending it. */
enum MHD_Result exchange_begin(Exchange *exchange) {
    Request *request = &exchange->request;
    const RemoteClient *client = exchange->client;
    watch_clear_timeout(client->watch);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) allowed = g_string_new(NULL);
    bool has_body = request_is_chunked(request) || request_body_size(request);
    if (access_check_site(request, &error) &&
        (exchange->route = route_find(client->service->site.routes, request, allowed, &error)) &&
        access_check_role(request, exchange->route, &error) && count_request(exchange, &error) &&
        request_parse(request, &error) && exchange->route->handle(request, &error)) {
        remote_client_await_input(client, request_is_chunked(request));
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

enum MHD_Result exchange_continue(Exchange *exchange, const char *data, size_t *size) {
    Request *request = &exchange->request;
    g_autoptr(GError) error = NULL;
    watch_clear_timeout(exchange->client->watch);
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
    remote_client_await_input(exchange->client, request_is_chunked(request));
    return MHD_YES;
}

/* Never the query or a header, where a secret could be. */
static void log_exchange(const Exchange *exchange, double seconds) {
    const Request *request = &exchange->request;
    g_autofree char *status =
        exchange->answered
            ? g_strdup_printf("%u", request->status)
            : g_strdup(watch_has_expired(exchange->client->watch) ? "stalled after"
                                                                  : "broken off after");
    log_line("%s %s %.32s %.512s %s %.1f ms%s%s", request->peer->address,
             *request->caller.name ? request->caller.name : "-", request->method, request->path,
             status, seconds * 1000, exchange->outcome ? ": " : "",
             exchange->outcome ? exchange->outcome : "");
}

/* A fleet makes hundreds of these a second, so they are counted but not logged. */
static bool is_successful_push(const Exchange *exchange) {
    return exchange->route && exchange->route->role == ROLE_PUSH && exchange->answered &&
           exchange->request.status < MHD_HTTP_MULTIPLE_CHOICES;
}

void exchange_end(Exchange *exchange) {
    Request *request = &exchange->request;
    if (!exchange->answered && request->body.broken)
        request->body.broken(request);
    RemoteClient *client = exchange->client;
    const Site *site = &client->service->site;
    if (client->is_counted)
        quota_release(&client->service->requests, request_client(request));
    client->is_counted = false;
    double seconds = (double)(g_get_monotonic_time() - exchange->started) / G_USEC_PER_SEC;
    if (!is_successful_push(exchange))
        log_exchange(exchange, seconds);
    meter_count(site->meter, exchange->route, exchange->answered ? request->status : 0, seconds);
    /* An idle keep-alive connection gets no 408. */
    watch_set_timeout(client->watch, site->limits.idle_seconds, NULL);
    request_clear(request);
    g_free(exchange->outcome);
    g_free(exchange);
}
