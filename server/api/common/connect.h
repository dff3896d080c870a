/* Connect's unary calls: POST /PACKAGE.SERVICE/METHOD with one bare message, answered in the same
 * codec. A handler fails as any other does, and reply_error words that as Connect's error. */
#pragma once

#include "server/http/reply.h"

typedef struct {
    bool is_json; /* protobuf's JSON mapping, and not its wire format */
    bool is_gzipped;
} ConnectCodec;

/* Reads Content-Type and Content-Encoding, and refuses what is not Connect's unary form. */
bool connect_codec(const Request *request, ConnectCodec *codec, GError **error);

/* Takes over `message`, which is in the request's codec. NULL is the empty message. */
bool connect_reply(Request *request, GString *message);

/* For the methods of a service that have no route of their own. */
Handler connect_unimplemented;
