/* An agent's push, in memory. Its body, and each profile in that, may be compressed. */
#pragma once

#include "decoder/input/unpacking.h"
#include "decoder/push/envelope.h"

/* What all the compressed parts of one push share. */
Unpacking push_unpacking(const Envelope *envelope);

/* These decompress the bytes if they are compressed, and fail if they are then cut short. */
GBytes *push_body_read(const Envelope *envelope, Unpacking *unpacking, GError **error);
GBytes *push_part_read(Cursor part, Unpacking *unpacking, GError **error);

/* The text in UTF-8, if it is UTF-16. */
GBytes *push_text_read(Cursor text, GError **error);

static inline Cursor cursor_of_bytes(GBytes *bytes) {
    return cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), false);
}

/* A member of the request, or "" if it is absent. */
static inline const char *push_parameter(const Envelope *envelope, const char *key) {
    const char *text = json_string_value(json_object_get(envelope->request, key));
    return text ? text : "";
}
