/* The tables that all profiles of an OTLP request refer to. The request has passed proto_check. */
#pragma once

#include "decoder/base/protobuf.h"
#include "decoder/base/vec.h"
#include "decoder/formats/common/span.h"
#include "decoder/push/otlp_format.h"

typedef struct {
    Vec(Cursor) tables[OTLP_TABLE_COUNT];
    GStringChunk *numbers; /* attributes' values, as text */
    OtlpTable overrun;     /* the first that an index was outside of, or 0 */
} OtlpDictionary;

/* Borrows the request's bytes. */
OtlpDictionary otlp_dictionary_read(Cursor request);
void otlp_dictionary_clear(OtlpDictionary *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OtlpDictionary, otlp_dictionary_clear)

/* An index that is out of range gives an empty entry, and makes the check below fail. */
Cursor otlp_entry(OtlpDictionary *self, OtlpTable table, uint64_t index);
bool otlp_check_indices(const OtlpDictionary *self, GError **error);

/* The string whose index is in this field. */
Text otlp_string(OtlpDictionary *self, Cursor message, unsigned field);

/* The value is empty unless it is a string, a number or a boolean. */
typedef struct {
    Text key, value;
} OtlpAttribute;

OtlpAttribute otlp_attribute(OtlpDictionary *self, uint64_t index);
OtlpAttribute otlp_resource_attribute(OtlpDictionary *self, Cursor key_value);

/* The value for `key` among the attributes whose indices are in this field. Empty if it has none.
 */
Text otlp_find_attribute(OtlpDictionary *self, Cursor message, unsigned field, const char *key);

/* Moves on to the next occurrence of a field that holds bytes or a message. */
bool otlp_next(Cursor *message, unsigned field, Cursor *bytes);

/* Its last occurrence; empty if it is absent. */
Cursor otlp_bytes(Cursor message, unsigned field);
uint64_t otlp_fixed64(Cursor message, unsigned field);

/* A repeated field's numbers, packed or not. */
typedef struct {
    Cursor message;
    unsigned field;
    bool is_fixed64;
    Cursor run;
} OtlpNumbers;

bool otlp_next_number(OtlpNumbers *numbers, uint64_t *number);
