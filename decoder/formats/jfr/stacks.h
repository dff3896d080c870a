/* Turns one chunk's stack traces and threads into a profile's rows, each when it is first used. */
#pragma once

#include "decoder/formats/common/builder.h"
#include "decoder/formats/jfr/chunk.h"

typedef struct {
    JfrChunk *chunk;
    Builder *builder;
    int32_t pid;
    uint64_t most_java_frames; /* async-profiler stops there without marking the stack; or 0 */
    IndexMap stacks, methods, frame_types, threads; /* by the constant's key and type */
    Vec(Frame) method_frames;                       /* which `methods` indexes */
    GString *name;
} JfrStacks;

JfrStacks jfr_stacks_make(JfrChunk *chunk, Builder *builder, int32_t pid,
                          uint64_t most_java_frames);
void jfr_stacks_clear(JfrStacks *stacks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JfrStacks, jfr_stacks_clear)

/* EMPTY_STACK if the event has none. NO_INDEX if the chunk is partial and lacks some of it. */
uint32_t jfr_stack(JfrStacks *stacks, JfrValue stack_trace);

uint32_t jfr_thread(JfrStacks *stacks, JfrValue thread);
