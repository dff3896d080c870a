/* A push.v1.PushRequest in protobuf's JSON mapping. */
#pragma once

#include "decoder/base/cursor.h"

/* The same request in the wire format. */
GBytes *pusher_json_to_wire(Cursor text, GError **error);
