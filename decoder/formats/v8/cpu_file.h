/* Parses V8's CPU profile. Nodes are a flat list, and times are in microseconds:
 *
 *     {"nodes": [{"id": 1, "callFrame": {...}, "children": [2]},
 *                {"id": 2, "callFrame": {...}, "hitCount": 2,
 *                 "positionTicks": [{"line": 7, "ticks": 2}]}],
 *      "startTime": 5000, "endTime": 8000, "samples": [2, 2], "timeDeltas": [900, 1100]}
 *
 * A profile that DevTools took from a trace has "parent" in place of "children". */
#pragma once

#include "decoder/formats/common/reader.h"
#include "decoder/formats/json/queue.h"
#include "decoder/formats/v8/tree.h"

typedef struct {
    uint32_t line;  /* from 1 */
    uint32_t ticks; /* on this line and on the node's lines before it */
} LineTicks;

/* The samples that end at one node. */
typedef struct {
    uint32_t count;
    uint32_t first_line, line_count; /* a run of `CpuFile.lines` */
} NodeHits;

typedef struct {
    V8Tree tree;
    IndexMap node_of_id;
    Vec(NodeHits) hits; /* by node */
    Vec(LineTicks) lines;
    Queue samples;                /* of uint32_t: ids */
    Queue deltas;                 /* of int64_t: nanoseconds since the sample before */
    int64_t start_time, end_time; /* in nanoseconds; 0 if absent */
    bool has_nodes;               /* and their list has ended */
    bool is_cut;
} CpuFile;

bool cpu_file_recognise(Cursor head);

/* Initialises `file`, which must be cleared whatever the result. The tree is not linked yet. */
bool cpu_file_parse(CpuFile *file, Window *input, const DecodeOptions *options, Profile *profile,
                    GError **error);
void cpu_file_clear(CpuFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CpuFile, cpu_file_clear)
