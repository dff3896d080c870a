/* The types that a chunk declares in its metadata event. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/base/index_map.h"
#include "decoder/base/vec.h"
#include "decoder/formats/jfr/schema.h"

typedef enum {
    JFR_STRUCT, /* its fields, one after another */
    JFR_VARINT,
    JFR_BYTE,
    JFR_FLOAT,
    JFR_DOUBLE,
    JFR_STRING,
} JfrLayout;

typedef struct {
    uint64_t type_id;
    uint32_t type; /* an index into the types */
    JfrRole role;
    bool is_constant; /* its value is a key into the pool of its type */
    bool is_array;
} JfrField;

typedef struct {
    JfrKind kind;
    JfrLayout layout;
    uint32_t first_field, field_count;
} JfrType;

/* A zeroed one is empty. */
typedef struct {
    Vec(JfrType) types;
    Vec(JfrField) fields;
    IndexMap by_id;
} JfrMetadata;

/* Fills an empty `metadata` from what follows the event's size and type. False if it is damaged. */
bool jfr_metadata_read(JfrMetadata *metadata, Cursor event);
void jfr_metadata_clear(JfrMetadata *metadata);

/* An index into the types, or NO_INDEX. */
static inline uint32_t jfr_type_with_id(const JfrMetadata *metadata, uint64_t id) {
    return index_map_find(&metadata->by_id, id, 0);
}
