/* The part of proto_schema.h that reads JSON. */
#include "decoder/base/error.h"
#include "decoder/base/protobuf.h"
#include "decoder/base/text.h"
#include "decoder/base/varint.h"
#include "decoder/push/proto_schema.h"

static bool is_spelling_of(const char *key, const char *name) {
    for (; *key; key++)
        if (*key != '_' && g_ascii_tolower(*key) != g_ascii_tolower(*name++))
            return false;
    return !*name;
}

/* The mapping writes 64-bit numbers as strings, and takes either. */
static bool read_integer(const json_t *value, uint64_t *number) {
    const char *text = json_string_value(value);
    *number = (uint64_t)json_integer_value(value);
    if (!text)
        return json_is_integer(value);
    bool is_negative = *text == '-';
    guint64 size = 0;
    bool is_read = g_ascii_string_to_unsigned(text + is_negative, 10, 0, UINT64_MAX, &size, NULL);
    *number = is_negative ? -size : size;
    return is_read;
}

/* Without its key. */
static bool append_integer(GString *out, ProtoType type, const json_t *value) {
    uint64_t number = 0;
    if (!read_integer(value, &number))
        return false;
    uint64_t stored = GUINT64_TO_LE(number);
    if (type == PROTO_FIXED64)
        g_string_append_len(out, (const char *)&stored, sizeof stored);
    else
        varint_append(out, number);
    return true;
}

/* The mapping allows either alphabet, with or without padding. GLib ignores excess padding. */
static void put_base64(GString *out, unsigned number, const char *text) {
    g_autofree char *bytes = g_strconcat(text, "==", NULL);
    g_strdelimit(g_strdelimit(bytes, "-", '+'), "_", '/');
    size_t size = 0;
    g_base64_decode_inplace(bytes, &size);
    wire_put_bytes(out, number, bytes, size);
}

static bool put_hex(GString *out, unsigned number, const char *text) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (; g_ascii_isxdigit(text[0]) && g_ascii_isxdigit(text[1]); text += 2)
        g_string_append_c(
            bytes, (char)(g_ascii_xdigit_value(text[0]) * 16 + g_ascii_xdigit_value(text[1])));
    wire_put_message(out, number, bytes);
    return !*text;
}

/* False if the value is of another type. */
static bool put_scalar(GString *out, const ProtoField *field, const json_t *value) {
    const char *text = json_string_value(value);
    switch (field->type) {
    case PROTO_INTEGER:
    case PROTO_FIXED64:
        varint_append(out, field->number << 3 |
                               (field->type == PROTO_INTEGER ? WIRE_VARINT : WIRE_FIXED64));
        return append_integer(out, field->type, value);
    case PROTO_BOOL:
        wire_put_number(out, field->number, json_is_true(value));
        return json_is_boolean(value);
    case PROTO_DOUBLE: /* "NaN" and "Infinity" are strings */
        wire_put_double(out, field->number,
                        text ? g_ascii_strtod(text, NULL) : json_number_value(value));
        return text || json_is_number(value);
    case PROTO_HEX:
        return text && put_hex(out, field->number, text);
    case PROTO_BYTES:
        put_base64(out, field->number, text ? text : "");
        return text != NULL;
    default:
        wire_put_bytes(out, field->number, text, json_string_length(value));
        return text != NULL;
    }
}

static bool refuse_type(const ProtoSchema *schema, const ProtoField *field, GError **error) {
    static const char *const kinds[] = {
        [PROTO_MESSAGE] = "an object",  [PROTO_INTEGER] = "an integer", [PROTO_BOOL] = "a boolean",
        [PROTO_FIXED64] = "an integer", [PROTO_DOUBLE] = "a number",    [PROTO_STRING] = "a string",
        [PROTO_BYTES] = "a string",     [PROTO_HEX] = "hexadecimal"};
    return fail(error, ERROR_MALFORMED, "\"%s\" in the %s is not %s", field->name, schema->name,
                kinds[field->type]);
}

static bool put_message(GString *out, const ProtoSchema *schema, const ProtoField *fields,
                        json_t *object, GError **error);

static bool put_value(GString *out, const ProtoSchema *schema, const ProtoField *field,
                      json_t *value, GError **error) {
    if (field->type != PROTO_MESSAGE)
        return put_scalar(out, field, value) || refuse_type(schema, field, error);
    if (!json_is_object(value))
        return refuse_type(schema, field, error);
    g_autoptr(GString) message = g_string_new(NULL);
    if (!put_message(message, schema, field->fields, value, error))
        return false;
    wire_put_message(out, field->number, message);
    return true;
}

static bool put_repeated(GString *out, const ProtoSchema *schema, const ProtoField *field,
                         json_t *array, GError **error) {
    if (!json_is_array(array))
        return fail(error, ERROR_MALFORMED, "\"%s\" in the %s is not an array", field->name,
                    schema->name);
    bool is_packed = field->type == PROTO_INTEGER || field->type == PROTO_FIXED64;
    g_autoptr(GString) packed = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *item = json_array_get(array, i);
        if (is_packed && !append_integer(packed, field->type, item))
            return refuse_type(schema, field, error);
        if (!is_packed && !put_value(out, schema, field, item, error))
            return false;
    }
    if (packed->len)
        wire_put_message(out, field->number, packed);
    return true;
}

static bool put_message(GString *out, const ProtoSchema *schema, const ProtoField *fields,
                        json_t *object, GError **error) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        const ProtoField *field = fields;
        while (field->name && !is_spelling_of(key, field->name))
            field++;
        if (!field->name || json_is_null(value))
            continue;
        if (field->type == PROTO_RETIRED)
            return fail(error, ERROR_MALFORMED, "the %s has \"%s\"; %s", schema->name, field->name,
                        schema->version_advice);
        if (!(field->is_repeated ? put_repeated : put_value)(out, schema, field, value, error))
            return false;
    }
    return true;
}

GBytes *proto_from_json(const ProtoSchema *schema, Cursor text, GError **error) {
    if (cursor_starts_with(text, BYTE_ORDER_MARK))
        cursor_skip(&text, strlen(BYTE_ORDER_MARK));
    json_error_t problem;
    g_autoptr(json_t) object =
        json_loadb((const char *)text.at, cursor_left(&text), JSON_ALLOW_NUL, &problem);
    g_autoptr(GString) wire = g_string_new(NULL);
    if (!object)
        error_set(error, ERROR_MALFORMED, "the %s is not valid JSON at byte %d", schema->name,
                  problem.position);
    else if (!json_is_object(object))
        error_set(error, ERROR_MALFORMED, "the %s is not an object", schema->name);
    else if (put_message(wire, schema, schema->fields, object, error))
        return g_string_free_to_bytes(g_steal_pointer(&wire));
    return NULL;
}
