/* Makes stacks and events out of names, for the formats that bring their own. */
#pragma once

#include "decoder/formats/common/span.h"
#include "decoder/model/profile.h"

/* A frame as it was printed. Any part may be empty. */
typedef struct {
    Text name, module, file;
    uint32_t line;
    uint64_t address;
    bool inlined; /* into the next frame, if that has the same address */
    bool has_offset;
    bool is_address; /* its name is one, though it does not start with "0x" */
} PrintedFrame;

typedef struct {
    Frame frame;
    uint64_t address;
    uint32_t location; /* the frame's named one, or NO_INDEX if that has not been looked up */
    bool inlined;
} HeldFrame;

typedef struct {
    Profile *profile;
    uint64_t *progress;          /* as in DecodeOptions */
    Vec(HeldFrame) frames;       /* of the stack being built, leaf first */
    Vec(struct Level) latest;    /* the last stack, root first: its shared part needs no look-ups */
    Vec(struct KnownName) names; /* by the name as it was printed */
    Vec(Frame) inlines;          /* of the location being built, the real function first */
    IndexMap modules, events, locations;
} Builder;

static inline Builder builder_make(Profile *profile, uint64_t *progress) {
    return (Builder){.profile = profile, .progress = progress};
}

void builder_clear(Builder *builder);

Name builder_name(Builder *builder, Text text);
uint32_t builder_module(Builder *builder, Text path);

/* A mangled name is demangled. */
Frame builder_frame(Builder *builder, const PrintedFrame *printed);

/* The location of the frames in `inlines`, which it empties. There must be one. */
uint32_t builder_location(Builder *builder);

HeldFrame builder_hold(Builder *builder, const PrintedFrame *printed);

/* These add a frame rootward of those so far. */
void builder_push(Builder *builder, const PrintedFrame *printed);

static inline void builder_push_held(Builder *builder, const HeldFrame *held) {
    if (builder->frames.count < MAX_STACK_DEPTH)
        vec_push(&builder->frames, *held);
}

/* These intern the frames and start afresh. With none, the stack is [unknown]. */
uint32_t builder_finish_stack(Builder *builder);
OpenStack builder_finish_open(Builder *builder);

static inline void builder_advance(Builder *builder, uint64_t samples) {
    if (builder->progress)
        *builder->progress += samples;
}

/* Ids that are not known are -1. */
uint32_t builder_thread(Builder *builder, Text comm, int32_t pid, int32_t tid);

/* Finds or adds the event with this recorded name. `name` and `unit` may be NULL, and are then
 * derived from it. NO_INDEX if there are too many. */
uint32_t builder_event(Builder *builder, Text recorded_name, const char *name, const char *unit);

/* NO_INDEX if there is none yet. */
uint32_t builder_find_event(Builder *builder, Text recorded_name);

/* Each splits its part off the end of `frame->name`, if it is there. */
bool printed_take_module(PrintedFrame *frame); /* " (/lib/libc.so.6)" or " (inlined)" */
bool printed_take_offset(PrintedFrame *frame, bool decimal); /* "+0x1c" or "+28" */

/* Reads "FILE:LINE" into the frame. */
bool printed_set_source(PrintedFrame *frame, Text source);
