/* From protobuf's wire format to its JSON mapping. With it, replies are written only in the first,
 * and requests read only from the second. */
#pragma once

#include "decoder/base/cursor.h"
#include "server/grafana/schema.h"

/* Appends the message as a JSON object, without the fields that the schema lacks. False if it is
 * damaged, or a field has another type. */
bool message_to_json(Cursor message, const FieldSchema *schema, GString *out);
