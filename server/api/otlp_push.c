/* OTLP's profiles over HTTP. A worker reads the request; reply_error words OTLP's errors. */
#include "decoder/base/error.h"
#include "decoder/base/protobuf.h"
#include "server/api/api.h"
#include "server/api/common/push_body.h"

#define EXPIRED "profiles that are older than the server's --retain-series were not stored"

enum {
    RESPONSE_PARTIAL_SUCCESS = 1,
    PARTIAL_SUCCESS_MESSAGE = 2
};

static bool reply_exported(Request *request, const PushOutcome *outcome) {
    bool warns = outcome->outcomes.of[SLICE_EXPIRED] != 0;
    if (request_has_type(request, JSON_TYPE))
        return reply_text(
            request, MHD_HTTP_OK, JSON_TYPE,
            g_string_new(warns ? "{\"partialSuccess\":{\"errorMessage\":\"" EXPIRED "\"}}" : "{}"));
    GString *response = g_string_new(NULL);
    if (warns) {
        g_autoptr(GString) partial = g_string_new(NULL);
        wire_put_text(partial, PARTIAL_SUCCESS_MESSAGE, EXPIRED);
        wire_put_message(response, RESPONSE_PARTIAL_SUCCESS, partial);
    }
    return reply_text(request, MHD_HTTP_OK, OTLP_TYPE, response);
}

bool api_otlp_push(Request *request, GError **error) {
    const char *encoding = request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    bool is_json = request_has_type(request, JSON_TYPE);
    if (!is_json && !request_has_type(request, OTLP_TYPE))
        return fail(error, ERROR_MEDIA_TYPE,
                    "Content-Type: send " OTLP_TYPE " or " JSON_TYPE
                    "; OTLP over gRPC is not served");
    if (encoding && g_ascii_strcasecmp(encoding, "gzip") != 0 &&
        g_ascii_strcasecmp(encoding, "identity") != 0)
        return fail(error, ERROR_MEDIA_TYPE,
                    "Content-Encoding: \"%s\" is neither gzip nor identity", encoding);
    g_autoptr(json_t) protocol = json_pack("{ss sb}", "protocol", "otlp", "is_json", is_json);
    return receive_push(request, (SeriesPushOptions){.request = protocol}, reply_exported, error);
}
