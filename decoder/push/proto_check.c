/* The part of proto_schema.h that reads the wire format. */
#include "decoder/base/error.h"
#include "decoder/base/protobuf.h"
#include "decoder/push/proto_schema.h"

static unsigned wire_type_of(const ProtoField *field) {
    if (field->type == PROTO_INTEGER || field->type == PROTO_BOOL)
        return WIRE_VARINT;
    return field->type == PROTO_FIXED64 || field->type == PROTO_DOUBLE ? WIRE_FIXED64 : WIRE_BYTES;
}

static bool is_whole(const ProtoField *field, Cursor packed) {
    if (field->type == PROTO_FIXED64)
        return cursor_left(&packed) % sizeof(uint64_t) == 0;
    while (field->type == PROTO_INTEGER && cursor_left(&packed))
        cursor_varint(&packed);
    return !packed.failed;
}

static bool check_message(const ProtoSchema *schema, const ProtoField *fields, Cursor message,
                          GError **error) {
    for (Field sent; wire_next(&message, &sent);) {
        const ProtoField *field = fields;
        while (field->name && field->number != sent.number)
            field++;
        if (!sent.number || (field->name && !is_whole(field, sent.bytes)))
            cursor_fail(&message);
        else if (field->name && sent.type != wire_type_of(field) &&
                 !(field->is_repeated && sent.type == WIRE_BYTES))
            return fail(error, ERROR_MALFORMED, "\"%s\" in the %s has another type; %s",
                        field->name, schema->name,
                        schema->version_advice ? schema->version_advice : "it is damaged");
        else if (field->fields && !check_message(schema, field->fields, sent.bytes, error))
            return false;
    }
    return !message.failed ||
           fail(error, ERROR_MALFORMED, "the %s is cut short or damaged", schema->name);
}

bool proto_check(const ProtoSchema *schema, Cursor message, GError **error) {
    return check_message(schema, schema->fields, message, error);
}
