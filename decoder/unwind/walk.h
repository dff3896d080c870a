/* Steps from a frame to its caller. The caller of these functions looks up each frame's rule, so
 * the walk knows nothing of mappings or files. */
#pragma once

#include "decoder/symbols/cfi/rule.h"
#include "decoder/unwind/state.h"

typedef struct {
    ThreadState state;
    uint64_t address_mask; /* clears the bits of a return address that are not address bits */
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

/* The address to look up for the current frame. A return address may lie past the end of its
 * caller, so 1 is subtracted. */
static inline uint64_t walk_address(const Walk *walk) {
    return walk->state.pc - !walk->pc_is_exact;
}

WalkResult walk_by_any_rule(Walk *walk, const FrameRule *rule);

/* Like walk_by_any_rule, with a fast path: a common frame that lies entirely in the dump takes one
 * bounds check and a few loads. */
static inline WalkResult walk_by_rule(Walk *walk, const FrameRule *rule) {
    ThreadState *state = &walk->state;
    const Arch *arch = state->arch;
    uint64_t cfa = 0;
    if (!rule->frame_size || !state_register(state, rule->cfa.from, &cfa))
        return walk_by_any_rule(walk, rule);
    cfa += (uint64_t)(int64_t)rule->cfa.offset;
    uint64_t above = cfa - state->dump_address, sp = cfa - arch->cfa_bias;
    if (above < rule->frame_size || above > cursor_left(&state->dump) ||
        sp <= state->registers[arch->sp])
        return walk_by_any_rule(walk, rule);

    const uint8_t *top = state->dump.at + above;
    bool big_endian = state->dump.big_endian;
    state->pc = load_u64(top + rule->return_address.offset, big_endian) & walk->address_mask;
    state_set_register(state, arch->sp, sp);
    for (const Recovery *how = rule->registers; how < rule->registers + rule->count; how++)
        state_set_register(state, how->slot, load_u64(top + how->offset, big_endian));
    walk->pc_is_exact = false;
    return state->pc ? WALK_MOVED : WALK_AT_ROOT;
}

/* For code without rules. It is a guess: check that the new address is mapped. */
WalkResult walk_by_frame_pointer(Walk *walk);

/* Call after WALK_CUT. Whether the caller's state lies further up the same stack than the dump
 * reaches. `rule` is NULL for a step by the frame pointer. */
bool walk_is_past_dump(const Walk *walk, const FrameRule *rule);

/* The bits of a code address that are not a pointer-authentication signature. */
uint64_t unsigned_address_mask(uint64_t top);
