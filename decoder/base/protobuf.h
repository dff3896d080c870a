/* Reading and writing protobuf a field at a time. protobuf-c unpacks only whole messages, at up to
 * fifty times their size, and a profile is one message. */
#pragma once

#include "decoder/base/cursor.h"

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5
};

typedef struct {
    uint64_t number;
    unsigned type;
    uint64_t value; /* for WIRE_BYTES, their count */
    Cursor bytes;
} Field;

/* Inlining keeps the cursor and the field in registers. */
#define WIRE_INLINE static inline __attribute__((always_inline))

/* A field's key and its number or length, but not its bytes. */
WIRE_INLINE Field wire_head(Cursor *in) {
    uint64_t key = cursor_varint(in);
    Field field = {.number = key >> 3, .type = key & 7, .bytes = cursor_take(in, 0)};
    if (field.type == WIRE_VARINT || field.type == WIRE_BYTES)
        field.value = cursor_varint(in);
    else if (field.type == WIRE_FIXED64 || field.type == WIRE_FIXED32)
        field.bytes = cursor_take(in, field.type == WIRE_FIXED64 ? 8 : 4);
    else
        cursor_fail(in);
    return field;
}

/* False at the end of the message, and if it is damaged, which fails `in`. */
WIRE_INLINE bool wire_next(Cursor *in, Field *field) {
    if (!cursor_left(in))
        return false;
    *field = wire_head(in);
    if (field->type == WIRE_BYTES)
        field->bytes = cursor_take(in, field->value);
    return !in->failed;
}

/* A message's field of that number; 0 if it is absent, as protobuf has it. */
WIRE_INLINE uint64_t wire_number(Cursor message, uint64_t number) {
    uint64_t value = 0;
    for (Field field; wire_next(&message, &field);)
        if (field.number == number && field.type == WIRE_VARINT)
            value = field.value;
    return value;
}

/* The value of a WIRE_FIXED64 field. */
static inline double wire_double(Field field) {
    uint64_t bits = load_u64(cursor_field(&field.bytes, 8), false);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The same for every field below `count`, in one pass. `values` starts zeroed. */
WIRE_INLINE void wire_numbers(Cursor message, uint64_t *values, unsigned count) {
    for (Field field; wire_next(&message, &field);)
        if (field.number < count && field.type == WIRE_VARINT)
            values[field.number] = field.value;
}

/* These append a field to `out`. */
void wire_put_number(GString *out, unsigned field, uint64_t value);
void wire_put_bytes(GString *out, unsigned field, const char *data, size_t size);
void wire_put_text(GString *out, unsigned field, const char *text);
void wire_put_double(GString *out, unsigned field, double value);

/* The same with `message` as its bytes, which is then emptied for the next one. */
void wire_put_message(GString *out, unsigned field, GString *message);
