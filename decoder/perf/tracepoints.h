/* The tracepoint formats that a recording carries in its tracing data. */
#pragma once

#include "decoder/base/cursor.h"

/* "system:name" of the tracepoint with this id, for the caller to free; NULL if it is not there. */
char *tracepoint_name(Cursor tracing_data, uint64_t id);

/* Where a field stands in that tracepoint's raw data; 0 if unknown. */
uint32_t tracepoint_field_offset(Cursor tracing_data, uint64_t id, const char *field);
