#include "decoder/push/pusher_json.h"

#include "decoder/base/error.h"
#include "decoder/base/protobuf.h"
#include "decoder/base/text.h"
#include "decoder/push/pusher_format.h"

/* A message's fields end with a zeroed one. */
typedef struct JsonField {
    const char *name, *other_name;
    unsigned number;
    const struct JsonField *items; /* of a repeated message; NULL for a string or bytes */
    bool is_base64;
} JsonField;

static const JsonField label_fields[] = {
    {"name", NULL, PUSH_LABEL_NAME}, {"value", NULL, PUSH_LABEL_VALUE}, {0}};
static const JsonField sample_fields[] = {
    {"rawProfile", "raw_profile", PUSH_SAMPLE_PROFILE, .is_base64 = true},
    {"ID", "id", PUSH_SAMPLE_ID},
    {0}};
static const JsonField series_fields[] = {{"labels", NULL, PUSH_SERIES_LABEL, label_fields},
                                          {"samples", NULL, PUSH_SERIES_SAMPLE, sample_fields},
                                          {0}};
static const JsonField request_fields[] = {{"series", NULL, PUSH_SERIES, series_fields}, {0}};

/* The mapping allows either alphabet, with or without padding. GLib ignores excess padding. */
static void put_base64(GString *out, unsigned number, const char *text) {
    g_autofree char *bytes = g_strconcat(text, "==", NULL);
    g_strdelimit(g_strdelimit(bytes, "-", '+'), "_", '/');
    size_t size = 0;
    g_base64_decode_inplace(bytes, &size);
    wire_put_bytes(out, number, bytes, size);
}

static bool put_message(GString *out, const JsonField *fields, json_t *object, GError **error);

static bool put_field(GString *out, const JsonField *field, json_t *value, GError **error) {
    if (field->items ? !json_is_array(value) : !json_is_string(value))
        return fail(error, ERROR_MALFORMED, "\"%s\" in the PushRequest is not %s", field->name,
                    field->items ? "an array" : "a string");
    if (field->is_base64)
        put_base64(out, field->number, json_string_value(value));
    else if (!field->items)
        wire_put_bytes(out, field->number, json_string_value(value), json_string_length(value));
    g_autoptr(GString) item = g_string_new(NULL);
    for (size_t i = 0; field->items && i < json_array_size(value); i++) {
        if (!put_message(item, field->items, json_array_get(value, i), error))
            return false;
        wire_put_message(out, field->number, item);
    }
    return true;
}

static bool put_message(GString *out, const JsonField *fields, json_t *object, GError **error) {
    if (!json_is_object(object))
        return fail(error, ERROR_MALFORMED, "the PushRequest lacks an object for \"%s\"",
                    fields->name);
    for (const JsonField *field = fields; field->name; field++) {
        json_t *value = json_object_get(object, field->name);
        if (!value && field->other_name)
            value = json_object_get(object, field->other_name);
        if (value && !json_is_null(value) && !put_field(out, field, value, error))
            return false;
    }
    return true;
}

GBytes *pusher_json_to_wire(Cursor text, GError **error) {
    if (cursor_starts_with(text, BYTE_ORDER_MARK))
        cursor_skip(&text, strlen(BYTE_ORDER_MARK));
    json_error_t problem;
    g_autoptr(json_t) request = json_loadb((const char *)text.at, cursor_left(&text), 0, &problem);
    if (!request) {
        error_set(error, ERROR_MALFORMED, "the PushRequest is not valid JSON at byte %d",
                  problem.position);
        return NULL;
    }
    g_autoptr(GString) wire = g_string_new(NULL);
    return put_message(wire, request_fields, request, error)
               ? g_string_free_to_bytes(g_steal_pointer(&wire))
               : NULL;
}
