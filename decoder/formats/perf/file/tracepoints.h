/* The tracepoint formats that a recording carries in its tracing data. */
#pragma once

#include "decoder/base/cursor.h"

/* "system:name" of the tracepoint with this id, for the caller to free; NULL if it is not there. */
char *tracepoint_name(Cursor tracing_data, uint64_t id);

/* A field's offset and size in a tracepoint's raw data, in bytes; zeros if unknown. */
typedef struct {
    uint32_t offset, size;
} TracepointField;

TracepointField tracepoint_field(Cursor tracing_data, uint64_t id, const char *name);

/* False unless the raw data has the field, as a number of 4 or 8 bytes. */
bool tracepoint_read(Cursor raw, TracepointField field, uint64_t *value);
