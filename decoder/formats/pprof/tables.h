/* A pprof message as it was read. Its fields may come in any order, and strings usually come last,
 * so nothing is resolved until the end. Samples are added up as they arrive. */
#pragma once

#include "decoder/base/protobuf.h"
#include "decoder/formats/pprof/format.h"
#include "decoder/input/window.h"
#include "decoder/model/profile.h"

/* Messages of one kind, as bytes. */
typedef struct {
    GString *bytes;
    Vec(size_t) ends;
    uint32_t in_order; /* so many of the first have the ids 1, 2, 3..., as most writers give them */
    IndexMap by_id;    /* the others */
} Messages;

/* The samples that share their locations and labels. */
typedef struct {
    uint32_t path, labels;
    uint64_t records;
} SampleRow;

/* Stands for the location ids that a stack has beyond the limit. */
#define CUT_LOCATION UINT64_MAX

/* Location ids, root first, as a tree. Node 0 is the empty path. */
typedef struct {
    uint32_t parent;
    uint64_t location;
} PathNode;

typedef struct {
    Messages types, mappings, locations, functions, strings, label_sets;
    uint64_t period_type, period_unit;   /* indices of strings */
    uint64_t scalars[PPROF_FIELD_COUNT]; /* by field number */

    Vec(PathNode) paths;
    Vec(SampleRow) rows;
    Vec(uint64_t) values; /* `width` for each row */
    uint32_t width;
    bool has_negative[MAX_EVENTS]; /* by sample type */
    IndexMap path_index, row_index;
} PprofTables;

/* `tables` starts zeroed; clear it whatever the result. */
bool pprof_tables_read(PprofTables *tables, Window *input, uint64_t *progress, GError **error);
void pprof_tables_clear(PprofTables *tables);

/* An empty cursor if there is no such message. */
static inline Cursor messages_at(const Messages *messages, uint64_t index) {
    if (index >= messages->ends.count)
        return cursor_over(NULL, 0, false);
    size_t start = index ? messages->ends.at[index - 1] : 0;
    return cursor_over(messages->bytes->str + start, messages->ends.at[index] - start, false);
}

/* The index of the message with this id, or NO_INDEX. */
static inline uint32_t messages_find(const Messages *messages, uint64_t id) {
    return id && id <= messages->in_order ? (uint32_t)id - 1
                                          : index_map_find(&messages->by_id, id, 0);
}
