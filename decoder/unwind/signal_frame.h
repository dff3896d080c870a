/* Signal trampolines: the few instructions that a handler returns to, which ask the kernel to
 * resume the interrupted code. Many have no call-frame rules or no symbol, and some have wrong
 * rules, so they are recognised by their instructions. */
#pragma once

#include "decoder/symbols/cfi/rule.h"
#include "decoder/symbols/code.h"

#define SIGNAL_FRAME_FUNCTION "[signal frame]"

typedef struct {
    const struct TrampolineForm *form; /* NULL if there is none */
    uint64_t start, end;
} Trampoline;

/* Finds a trampoline that covers `address`. It counts as covering from start - 1, where a handler's
 * return address is looked up, to `end`, where a thread is during the system call. */
Trampoline trampoline_near(const Code *code, uint64_t address);

/* A rule that reads the registers that the kernel saved. The caller owns the result, which is NULL
 * where the vdso's own rules are correct. */
FrameRule *trampoline_rule(Trampoline trampoline, const Arch *arch, uint64_t address);

/* Whether an address that is looked up can be in or just before a trampoline, going by its symbol.
 * This avoids reading the code of ordinary functions. */
bool may_be_trampoline(const Symbol *symbol, uint64_t address);
