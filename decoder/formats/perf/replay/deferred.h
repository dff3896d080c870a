/* Deferred user call chains (`--call-graph fp,defer`): a sample ends in a cookie, and its user
 * frames follow in a record of their own when the thread leaves the kernel. */
#pragma once

#include "decoder/formats/perf/file/sample.h"

/* A sample whose event, thread and stack have been interned. */
typedef struct {
    uint32_t event, thread, stack;
    Sample kept;
} ResolvedSample;

/* The samples that are waiting for their user frames. */
typedef struct {
    Profile *profile;
    SampleWriter *writer;
    IndexMap by_tid;
    Vec(struct PendingList) lists;
    uint32_t pending;
} Deferred;

static inline Deferred deferred_make(Profile *profile, SampleWriter *writer) {
    return (Deferred){.profile = profile, .writer = writer};
}

/* Returns the stack that has the frames of `top` called from the stack `base`. */
uint32_t graft_stack(Profile *profile, uint32_t base, uint32_t top);

/* Holds a sample. Its stack is its kernel frames or, if it was taken in user mode, a
 * placeholder. */
void deferred_hold(Deferred *deferred, int32_t tid, uint64_t cookie, bool in_user_mode,
                   const ResolvedSample *sample);

/* Writes the thread's pending samples. Those with this cookie get `user_stack` as their callers;
 * the others are written as they are. */
void deferred_complete(Deferred *deferred, int32_t tid, uint64_t cookie, uint32_t user_stack);

/* Writes all pending samples as they are. */
void deferred_flush(Deferred *deferred);
void deferred_clear(Deferred *deferred);
