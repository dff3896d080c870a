#include "server/api/common/connect.h"

#include "decoder/base/error.h"

#define PROTO_TYPE "application/proto"

bool connect_codec(const Request *request, ConnectCodec *codec, GError **error) {
    const char *encoding = request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    codec->is_json = request_has_type(request, JSON_TYPE);
    codec->is_gzipped = encoding && g_ascii_strcasecmp(encoding, "gzip") == 0;
    if (!codec->is_json && !request_has_type(request, PROTO_TYPE))
        return fail(error, ERROR_MEDIA_TYPE,
                    "Content-Type: send " PROTO_TYPE " or " JSON_TYPE
                    ", as the Connect protocol does; gRPC and gRPC-Web are not served");
    return !encoding || codec->is_gzipped || g_ascii_strcasecmp(encoding, "identity") == 0 ||
           fail(error, ERROR_UNIMPLEMENTED, "Content-Encoding: \"%s\" is neither gzip nor identity",
                encoding);
}

bool connect_reply(Request *request, GString *message) {
    bool is_json = request_has_type(request, JSON_TYPE);
    return reply_text(request, MHD_HTTP_OK, is_json ? JSON_TYPE : PROTO_TYPE,
                      message ? message : g_string_new(is_json ? "{}" : ""));
}

bool connect_unimplemented(Request *request, GError **error) {
    return fail(error, ERROR_UNIMPLEMENTED, "this server does not implement %s", request->path);
}
