/* Builds a profile's stacks and events for the formats that carry function names. */
#pragma once

#include "decoder/formats/common/span.h"
#include "decoder/model/given_event.h"
#include "decoder/model/profile.h"

/* A frame as it was printed. Any part may be empty. */
typedef struct {
    Text name, module, file;
    uint32_t line;
    uint64_t address;
    bool inlined; /* into the next frame, if that has the same address */
    bool has_offset;
    bool is_address; /* the name is an address, though it does not start with "0x" */
} PrintedFrame;

typedef struct {
    Frame frame;
    uint64_t address;
    uint32_t location; /* the frame's location, or NO_INDEX if it has not been looked up */
    bool inlined;
} InternedFrame;

typedef struct {
    Profile *profile;
    uint64_t *progress;        /* as in DecodeOptions */
    Vec(InternedFrame) frames; /* of the stack being built, leaf first */
    /* The previous stack, root first. A prefix shared with it needs no look-ups. */
    Vec(struct Level) latest;
    Vec(struct CachedName) names; /* by the name as it was printed */
    Vec(Frame) inlines;           /* of the location being built, the real function first */
    IndexMap modules, events, locations;
} Builder;

static inline Builder builder_make(Profile *profile, uint64_t *progress) {
    return (Builder){.profile = profile, .progress = progress};
}

void builder_clear(Builder *builder);

Name builder_name(Builder *builder, Text text);
uint32_t builder_module(Builder *builder, Text path);

/* NO_NAME if the text stands for no module, as "[unknown]" does. */
Name builder_module_path(Builder *builder, Text path);
ModuleKind module_kind_of_path(const char *path);

/* A mangled name is demangled. */
Frame builder_frame(Builder *builder, const PrintedFrame *printed);

/* The same in a module that the caller has chosen. */
Frame builder_frame_in(Builder *builder, const PrintedFrame *printed, uint32_t module);

/* Interns the frames in `inlines` as one location, and empties it. It must not be empty. */
uint32_t builder_location(Builder *builder);

InternedFrame builder_intern_frame(Builder *builder, const PrintedFrame *printed);

/* Each of these adds the caller of the frames pushed so far. */
void builder_push(Builder *builder, const PrintedFrame *printed);

static inline void builder_push_interned(Builder *builder, const InternedFrame *interned) {
    if (builder->frames.count < MAX_STACK_DEPTH)
        vec_push(&builder->frames, *interned);
}

/* Each of these interns the pushed frames and starts a new stack. With no frames, the stack is
 * [unknown]. */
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

/* The event for values that the input does not describe: the given one, or else a count called
 * `name`. */
uint32_t builder_given_event(Builder *builder, const GivenEvent *given, const char *name);

/* NO_INDEX if there is none yet. */
uint32_t builder_find_event(Builder *builder, Text recorded_name);

/* Each removes its suffix from `frame->name`, if present, and returns whether it was. */
bool printed_take_module(PrintedFrame *frame); /* " (/lib/libc.so.6)" or " (inlined)" */
bool printed_take_offset(PrintedFrame *frame, bool decimal); /* "+0x1c" or "+28" */

/* Reads "FILE:LINE" into the frame. */
bool printed_set_source(PrintedFrame *frame, Text source);
