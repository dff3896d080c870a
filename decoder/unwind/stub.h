/* Rules for the code that linkers write, and other short routines that have none: PLT entries, the
 * PLT's header, range-extension thunks and the C runtime's start-up stubs. They are worked out from
 * the instructions, never from a position in a section, because every linker has its own layout. */
#pragma once

#include "decoder/symbols/cfi/rule.h"
#include "decoder/symbols/code.h"

/* `pc` is where a thread was sampled or interrupted: the code after a call may be another
 * function's. The caller owns the result. NULL means that the instructions are inconclusive, and
 * frame_rule_unknown that they show only that the frame pointer is some other function's. */
FrameRule *stub_rule(Binary *binary, const Arch *arch, uint64_t pc);
