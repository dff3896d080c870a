#include "server/api/common/push_body.h"

typedef struct {
    SeriesPush *push;
    PushReply *reply;
} PushBody;

static bool take(Request *request, const void *data, size_t size, GError **error) {
    const PushBody *body = request->body.state;
    return series_push_append(body->push, data, size, error);
}

static bool finish(Request *request, GError **error) {
    const PushBody *body = request->body.state;
    PushOutcome outcome;
    return series_push_finish(body->push, request->app->series, &outcome, error) &&
           body->reply(request, &outcome);
}

static void free_body(void *state) {
    g_autofree PushBody *body = state;
    series_push_free(body->push);
}

bool receive_push(Request *request, SeriesPushOptions options, PushReply *reply, GError **error) {
    options.client = request_client(request);
    options.size = request_is_chunked(request) ? 0 : request_body_size(request);
    PushBody body = {series_push_begin(request->app->ingest, &options, error), reply};
    if (body.push)
        request->body =
            (BodyReceiver){take, finish, NULL, g_memdup2(&body, sizeof body), free_body};
    return body.push != NULL;
}
