/* A sample's stack while it is being built. */
#pragma once

#include "decoder/model/health/stack_health.h"

typedef struct {
    uint32_t depth, locations[MAX_STACK_DEPTH]; /* leaf first, with room for two markers */
    Cut cut;
} Frames;

/* False if the stack is full, which marks it as truncated. */
static inline bool frames_push(Frames *frames, uint32_t location) {
    if (G_UNLIKELY(frames->depth >= MAX_STACK_DEPTH - 2)) {
        frames->cut = (Cut){CUT_AT_DEPTH_LIMIT};
        return false;
    }
    frames->locations[frames->depth++] = location;
    return true;
}
