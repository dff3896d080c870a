/* Rules for the code that linkers write, and other short routines that have none: PLT entries, the
 * PLT's header, range-extension thunks and the C runtime's start-up stubs. They are worked out from
 * the instructions, never from a position in a section, because every linker has its own layout. */
#pragma once

#include "decoder/symbols/cfi/rule.h"
#include "decoder/symbols/code.h"

/* `pc` must be where a thread was sampled or interrupted, not a return address: the code after a
 * call may be another function's. The caller owns the result. It is NULL if the instructions are
 * inconclusive. In a PLT it is frame_rule_unknown instead, because the frame pointer there is the
 * caller's, and following it would skip a frame. */
FrameRule *stub_rule(Binary *binary, const Arch *arch, uint64_t pc);
