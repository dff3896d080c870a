/* The DWARF expressions that call-frame rules use: PLT stubs, signal frames, realigned stacks. */
#pragma once

#include <elfutils/libdw.h>

#include "decoder/unwind/state.h"

/* `cfa` is the canonical frame address, for DW_OP_call_frame_cfa. False if the expression needs a
 * register or memory that `state` lacks, or uses an unsupported operation. Branches are
 * unsupported, so it takes at most `count` steps. */
bool expression_evaluate(const Dwarf_Op *ops, size_t count, const ThreadState *state, uint64_t cfa,
                         uint64_t *result);
