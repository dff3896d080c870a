/* Steps from a frame to its caller. The caller of these functions looks up each frame's rule, so
 * the walk knows nothing of mappings or files. */
#pragma once

#include "decoder/unwind/rule.h"
#include "decoder/unwind/state.h"

typedef struct {
    ThreadState state;
    uint64_t address_mask; /* clears what is not address in a return address */
    bool pc_is_exact;      /* sampled or interrupted there, as opposed to returning there */
} Walk;

typedef enum {
    WALK_MOVED,
    WALK_AT_ROOT,
    WALK_CUT, /* the caller is beyond the dump or cannot be found */
} WalkResult;

/* `values` holds a u64 for each bit of perf's `mask`. `top` is the highest mapped address. False
 * if the program counter or the stack pointer is not among them. */
bool walk_start(Walk *walk, const Arch *arch, uint64_t mask, Cursor values, Cursor dump,
                uint64_t top);

/* The address that names the current frame: a return address may lie past the end of its caller. */
static inline uint64_t walk_address(const Walk *walk) {
    return walk->state.pc - !walk->pc_is_exact;
}

WalkResult walk_by_rule(Walk *walk, const FrameRule *rule);

/* For code without rules. It is a guess: check that the new address is mapped. */
WalkResult walk_by_frame_pointer(Walk *walk);

/* The bits of a code address that are not a pointer-authentication signature. */
uint64_t unsigned_address_mask(uint64_t top);
