/* Decodes the commonest x86 instructions, as far as their size and what they do to the stack. */
#pragma once

#include "decoder/base/cursor.h"

/* Register numbers, as encoded in instructions. */
enum {
    X86_SP = 4,
    X86_BP = 5,
    X86_REGISTERS = 16,
    X86_NO_REGISTER = 0xff,
};

typedef enum {
    X86_UNKNOWN,
    X86_PLAIN, /* it writes at most the register `operand` */
    X86_PUSH,  /* the register `operand`, or something else */
    X86_POP,
    X86_ADD_TO_SP,         /* `number` bytes */
    X86_SET_FRAME_POINTER, /* mov %rsp, %rbp */
    X86_LEAVE,
    X86_RETURN,
    X86_INDIRECT_CALL,
    X86_CALL, /* these three branch to `number` bytes past their end */
    X86_JUMP,
    X86_JUMP_IF,
    X86_JUMP_THROUGH_MEMORY,
} X86Effect;

typedef struct {
    X86Effect effect;
    uint8_t operand;
    int64_t number;
    unsigned size;
} X86Instruction;

X86Instruction x86_decode(Cursor code, bool is_64_bit);

/* The size of a ModRM byte with the SIB byte and displacement that it asks for. */
unsigned x86_operand_size(Cursor at_modrm);
