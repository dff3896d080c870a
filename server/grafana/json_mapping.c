#include "server/grafana/json_mapping.h"

#include <inttypes.h>

#include "decoder/base/protobuf.h"
#include "decoder/base/text.h"

/* Takes over `value`, which is NULL for a string that is not UTF-8 or a number that is not finite.
 */
static bool append_json(GString *out, json_t *value) {
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    g_string_append(out, text ? text : "");
    return text != NULL;
}

static void append_number(GString *out, FieldType type, uint64_t value) {
    if (type == TYPE_BOOL)
        g_string_append(out, value ? "true" : "false");
    else
        g_string_append_printf(out, type == TYPE_INT64 ? "\"%" PRId64 "\"" : "%" PRId64,
                               (int64_t)value);
}

/* Appends the field's value and a comma; or several, if they are packed. */
static bool append_values(GString *out, const FieldSchema *schema, Field field) {
    Cursor bytes = field.bytes;
    bool has_bytes = field.type == WIRE_BYTES, is_sound = true;
    if (schema->type == TYPE_MESSAGE) {
        is_sound = has_bytes && message_to_json(bytes, schema->message, out);
    } else if (schema->type == TYPE_STRING) {
        is_sound = has_bytes &&
                   append_json(out, json_stringn((const char *)bytes.at, cursor_left(&bytes)));
    } else if (schema->type == TYPE_DOUBLE) {
        is_sound = field.type == WIRE_FIXED64 && append_json(out, json_real(wire_double(field)));
    } else if (has_bytes && schema->is_repeated) {
        for (; cursor_left(&bytes); g_string_append_c(out, ','))
            append_number(out, schema->type, cursor_varint(&bytes));
        return !bytes.failed;
    } else {
        is_sound = field.type == WIRE_VARINT;
        append_number(out, schema->type, field.value);
    }
    g_string_append_c(out, ',');
    return is_sound;
}

static void close_with(GString *out, char bracket) {
    if (out->str[out->len - 1] == ',')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, bracket);
}

/* Of a field that is not repeated, the last value counts. */
static bool append_member(GString *out, Cursor message, const FieldSchema *schema) {
    size_t start = out->len;
    g_string_append_printf(out, "\"%s\":%s", schema->name, schema->is_repeated ? "[" : "");
    size_t first_value = out->len;
    for (Field field; wire_next(&message, &field);) {
        if (field.number != schema->number)
            continue;
        if (!schema->is_repeated)
            g_string_truncate(out, first_value);
        if (!append_values(out, schema, field))
            return false;
    }
    if (out->len == first_value) {
        g_string_truncate(out, start);
    } else if (schema->is_repeated) {
        close_with(out, ']');
        g_string_append_c(out, ',');
    }
    return !message.failed;
}

bool message_to_json(Cursor message, const FieldSchema *schema, GString *out) {
    g_string_append_c(out, '{');
    for (; schema->name; schema++)
        if (!append_member(out, message, schema))
            return false;
    close_with(out, '}');
    return true;
}
