/* Identifies which bcc tool printed a text, which determines what its values mean. */
#pragma once

#include "decoder/formats/common/span.h"

typedef struct {
    const char *name, *event, *unit;
    bool prints_task; /* after each stack; in older releases that line looks like one more frame */
} BccTool;

extern const BccTool bcc_offcputime, bcc_wakeups, bcc_stackcount, bcc_mallocstacks, bcc_memleak,
    bcc_futexctn, bcc_unknown_tool;

/* NULL if the line is not a banner. */
const BccTool *bcc_tool_of_banner(Text line);

/* The line above a stack, for the tools that put the value first. */
typedef struct {
    const BccTool *tool;
    uint64_t weight, samples;
    Text comm, tid; /* futexctn's */
} BccHeading;

bool bcc_parse_heading(Text line, BccHeading *heading);

static inline size_t indent_of(Text line) {
    return (size_t)(text_trim(line).at - line.at);
}
