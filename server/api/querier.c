/* Pyroscope's query API, for Grafana's data source. */
#include "decoder/base/error.h"
#include "server/api/api.h"
#include "server/api/common/connect.h"
#include "server/api/common/selection.h"
#include "server/grafana/json_mapping.h"
#include "server/grafana/methods.h"

typedef struct {
    const QuerierMethod *method;
    ConnectCodec codec;
    GString *body;
} Received;

static void received_free(void *state) {
    g_autofree Received *received = state;
    g_string_free(received->body, TRUE);
}

static bool check_size(uint64_t size, GError **error) {
    return size <= MAX_QUERIER_REQUEST ||
           fail(error, ERROR_TOO_LARGE, "a query may have at most %d bytes", MAX_QUERIER_REQUEST);
}

static bool take(Request *request, const void *data, size_t size, GError **error) {
    GString *body = ((Received *)request->body.state)->body;
    return check_size(body->len + size, error) && g_string_append_len(body, data, (gssize)size);
}

static bool answer(Request *request, GError **error) {
    const Received *received = request->body.state;
    const char *accept = request_header(request, MHD_HTTP_HEADER_ACCEPT);
    QuerierBody body = {cursor_over(received->body->str, received->body->len, false),
                        received->codec.is_json, received->codec.is_gzipped};
    g_auto(QuerierRequest) asked = {.takes_any_key =
                                        accept && strstr(accept, "allow-utf8-labelnames=true")};
    if (!querier_request_parse(&asked, received->method->request, body, error))
        return false;
    g_autoptr(Selected) query = begin_limited_query(request, error);
    g_autoptr(GString) reply = g_string_new(NULL);
    if (!query || !received->method->answer(
                      (QuerierCall){&asked, query->snapshot, request->app->namer, &query->deadline},
                      reply, error))
        return false;
    if (!body.is_json)
        return connect_reply(request, g_steal_pointer(&reply));
    g_autoptr(GString) json = g_string_new(NULL);
    return message_to_json(cursor_over(reply->str, reply->len, false), received->method->reply,
                           json)
               ? connect_reply(request, g_steal_pointer(&json))
               : fail(error, ERROR_INTERNAL, "the reply does not fit its schema");
}

bool api_querier(Request *request, GError **error) {
    Received received = {querier_methods};
    while (received.method->name && !g_str_equal(received.method->name, request->argument))
        received.method++;
    if (!received.method->name)
        return connect_unimplemented(request, error);
    if (!connect_codec(request, &received.codec, error) ||
        !check_size(request_body_size(request), error))
        return false;
    received.body = g_string_new(NULL);
    request->body = (BodyReceiver){.take = take,
                                   .finish = answer,
                                   .state = g_memdup2(&received, sizeof received),
                                   .free_state = received_free};
    return true;
}
