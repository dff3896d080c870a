/* Call-frame rules from a jitdump's unwinding records. */
#pragma once

#include "decoder/symbols/cfi/rule.h"
#include "decoder/symbols/jit/jit_dump.h"

/* The rule at a dump offset in `code`, for the caller to free. NULL if there is none, or if the
 * runtime's rules do not start where its code does. */
FrameRule *jit_rule(const JitCode *code, uint64_t dump_offset, const Arch *arch);
