/* Call and jump instructions, on x86 and aarch64. */
#pragma once

#include "decoder/symbols/code.h"

typedef struct {
    enum {
        BRANCH_NONE = 0,
        BRANCH_CALL = 1,
        BRANCH_JUMP = 2, /* unconditional */
    } kind;
    uint64_t target;
} Branch;

/* Whether the functions below know this architecture. */
bool knows_branches(const Code *code);

/* The direct call or jump that these bytes are, if an instruction starts at `address`. */
Branch branch_at(const Code *code, uint64_t address);

/* The direct call that returns to `address`, if there is one. */
Branch call_before(const Code *code, uint64_t address);

/* Whether the bytes before `address` are a call through a register or memory. */
bool follows_indirect_call(const Code *code, uint64_t address);
