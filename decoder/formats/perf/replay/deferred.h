/* Deferred user call chains (`--call-graph fp,defer`): a sample ends in a cookie, and its user
 * frames follow in a record of their own when the thread leaves the kernel. */
#pragma once

#include "decoder/formats/perf/file/sample.h"

/* A sample that is ready for the profile. */
typedef struct {
    uint32_t event, thread, stack;
    Sample kept;
} Resolved;

/* Set the first two members and zero the rest. */
typedef struct {
    Profile *profile;
    SampleWriter *writer;
    IndexMap by_tid;
    Vec(struct HeldList) lists;
    uint32_t held;
} Deferred;

/* The frames of the stack `top`, called from the stack `base`. */
uint32_t graft_stack(Profile *profile, uint32_t base, uint32_t top);

/* The cookie that a sample's chain ends in, if it does. */
bool sample_cookie(const PerfSample *sample, uint64_t *cookie);

/* Holds a sample. Its stack is its kernel frames or, if it was taken in user mode, a stand-in. */
void deferred_hold(Deferred *deferred, int32_t tid, uint64_t cookie, bool in_user_mode,
                   const Resolved *sample);

/* Puts the thread's samples with this cookie on top of `user_stack`, and gives up on its others. */
void deferred_complete(Deferred *deferred, int32_t tid, uint64_t cookie, uint32_t user_stack);

/* Writes whatever is still held, as it is. */
void deferred_flush(Deferred *deferred);
void deferred_clear(Deferred *deferred);
