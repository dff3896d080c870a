/* Finds the return address in x86 code without rules, by following its instructions to the `ret` or
 * the PLT's jump that would use it. It gives up at a call, which may never return, and at any
 * instruction that it does not know. */
#pragma once

#include "decoder/symbols/cfi/rule.h"
#include "decoder/symbols/code.h"

/* As stub_rule. */
FrameRule *x86_stub_rule(const Code *code, const Arch *arch, uint64_t pc, bool in_plt);
