/* A line of `bpftrace -f json`:
 *
 *     {"type": "map", "data": {"@": {"\nvfs_read+28\n,web": 7}}}
 *
 * Different stacks may print the same, so an object can repeat a key, and jansson would keep only
 * the last. So jansson is given one key or value at a time. */
#pragma once

#include "decoder/base/text.h"
#include "decoder/formats/common/span.h"

typedef void JsonEntrySink(void *context, Text map, Text key, const json_t *value);

static inline bool is_bpftrace_json(Text line) {
    return text_starts(line, "{\"type\":") || text_starts(line, "{\"data\":");
}

/* Whether it is such a line, and holds a map. */
bool bpftrace_json_has_map(Text line);

/* Calls `take` for each entry of the line's maps. False if the line is damaged or truncated after
 * those entries. */
bool bpftrace_json_read(Text line, JsonEntrySink *take, void *context);
