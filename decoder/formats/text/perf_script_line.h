/* The lines of `perf script`. -F may leave out any field, and a thread's name may hold anything,
 * so a heading is read outwards from its time, or else its event, or else its address:
 *
 *     COMM PID/TID [CPU] TIME: PERIOD EVENT: REST
 *         ADDRESS SYMBOL+0xOFFSET (MODULE)
 */
#pragma once

#include "decoder/formats/common/builder.h"

typedef struct {
    Text comm, event;
    int32_t pid, tid;
    uint32_t cpu_plus_one;
    uint64_t time, period;
    bool has_period;
    Text rest; /* a tracepoint's fields, and the frame of a sample without a stack */
} Heading;

bool heading_by_time(Text line, Heading *heading);
bool heading_by_event(Text line, Heading *heading);
bool heading_by_address(Text line, Heading *heading);

/* Stricter than those three, for a line with no other evidence of being a heading. */
bool perf_script_is_surely_heading(Text line);

/* Parses any line as a heading. Use it when frames follow the line. */
void heading_by_position(Text line, Heading *heading);

/* Stricter than perf_script_frame, for a line that does not follow a heading. */
bool perf_script_has_frame_shape(Text line);

/* For text that has lost its indentation: an address, a name and a module's path. */
bool perf_script_is_bare_frame(Text line);

bool perf_script_frame(Text line, PrintedFrame *frame);

/* A line that holds one frame, indented or not. */
bool perf_script_frame_line(Text line, PrintedFrame *frame);

/* The frame at the end of a heading's `rest`. */
bool perf_script_frame_in(Text rest, PrintedFrame *frame);

/* What -F +srcline prints under each frame: "FILE:LINE" or "MODULE[ADDRESS]". */
bool perf_script_source(Text line, PrintedFrame *source);
