/* The two routes that Pyroscope's SDKs and Grafana Alloy push to. A worker reads what they send. */
#include "server/api/api.h"
#include "server/api/common/connect.h"
#include "server/api/common/push_body.h"

/* The Go SDK takes any other status for a failure. */
static bool reply_ingested(Request *request, G_GNUC_UNUSED const PushOutcome *outcome) {
    return reply_text(request, MHD_HTTP_OK, "text/plain", g_string_new(NULL));
}

/* Other parameters are ignored, because SDKs add their own. */
bool api_ingest(Request *request, GError **error) {
    static const char *const keys[] = {"name",       "from",  "until",          "format",
                                       "sampleRate", "units", "aggregationType"};
    g_autoptr(json_t) protocol =
        json_pack("{ss so}", "protocol", "ingest", "content_type",
                  text_to_json(request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE)));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = "";
        if (!request_text(request, keys[i], &value, error))
            return false;
        json_object_set_new(protocol, keys[i], json_string(value));
    }
    return receive_push(request, (SeriesPushOptions){.request = protocol}, reply_ingested, error);
}

static bool reply_pushed(Request *request, G_GNUC_UNUSED const PushOutcome *outcome) {
    return connect_reply(request, NULL);
}

bool api_connect_push(Request *request, GError **error) {
    ConnectCodec codec;
    if (!connect_codec(request, &codec, error))
        return false;
    g_autoptr(json_t) protocol =
        json_pack("{ss sb}", "protocol", "pusher", "is_json", codec.is_json);
    return receive_push(request, (SeriesPushOptions){.request = protocol}, reply_pushed, error);
}
