#include "decoder/unwind/x86_instruction.h"

enum {
    REX_B = 1,
    REX_R = 4,
    REX_W = 8,
    MAX_PREFIXES = 8,
    /* The operation, in an opcode or in the `reg` field after 0x80 to 0x83. */
    ALU_ADD = 0,
    ALU_SUB = 5,
    ALU_CMP = 7,
};

typedef struct {
    Cursor in;
    uint8_t rex;
    bool is_16_bit;
    bool is_word;    /* its operands are as wide as the stack pointer */
    uint8_t reg, rm; /* from the ModRM byte; `rm` is X86_NO_REGISTER for memory */
} Decoder;

unsigned x86_operand_size(Cursor at_modrm) {
    unsigned modrm = cursor_u8(&at_modrm), mode = modrm >> 6, base = modrm & 7;
    if (mode == 3)
        return 1;
    bool has_sib = base == 4;
    if (has_sib)
        base = cursor_u8(&at_modrm) & 7;
    if (mode == 1)
        return 2 + has_sib;
    return (mode == 2 || base == 5 ? 5 : 1) + has_sib;
}

static uint8_t low_register(const Decoder *self, uint8_t byte) {
    return (byte & 7) | (self->rex & REX_B ? 8 : 0);
}

static void read_modrm(Decoder *self) {
    Cursor operand = cursor_take(&self->in, x86_operand_size(self->in));
    uint8_t modrm = cursor_u8(&operand);
    self->reg = (modrm >> 3 & 7) | (self->rex & REX_R ? 8 : 0);
    self->rm = modrm >> 6 == 3 ? low_register(self, modrm) : X86_NO_REGISTER;
}

static int64_t read_number(Decoder *self, bool is_byte) {
    if (is_byte)
        return (int8_t)cursor_u8(&self->in);
    return self->is_16_bit ? (int16_t)cursor_u16(&self->in) : (int32_t)cursor_u32(&self->in);
}

static X86Instruction writes(uint8_t destination) {
    return (X86Instruction){X86_PLAIN, destination};
}

/* Bit 1 of these opcodes says which operand is written. */
static X86Instruction move(Decoder *self, uint8_t opcode) {
    read_modrm(self);
    uint8_t to = opcode & 2 ? self->reg : self->rm, from = opcode & 2 ? self->rm : self->reg;
    if ((opcode == 0x89 || opcode == 0x8b) && self->is_word && from == X86_SP && to == X86_BP)
        return (X86Instruction){X86_SET_FRAME_POINTER};
    return writes(opcode >> 3 == ALU_CMP ? X86_NO_REGISTER : to);
}

static X86Instruction arithmetic(Decoder *self, uint8_t opcode) {
    if ((opcode & 7) < 4)
        return move(self, opcode);
    read_number(self, (opcode & 7) == 4);
    return (opcode & 7) < 6 ? writes(0) : (X86Instruction){X86_UNKNOWN};
}

static X86Instruction arithmetic_with_number(Decoder *self, uint8_t opcode) {
    read_modrm(self);
    int64_t number = read_number(self, opcode != 0x81);
    unsigned operation = self->reg & 7;
    if (opcode != 0x80 && self->is_word && self->rm == X86_SP &&
        (operation == ALU_ADD || operation == ALU_SUB))
        return (X86Instruction){X86_ADD_TO_SP, .number = operation == ALU_ADD ? number : -number};
    return writes(operation == ALU_CMP ? X86_NO_REGISTER : self->rm);
}

static X86Instruction two_byte_opcode(Decoder *self) {
    switch (cursor_u8(&self->in)) {
    case 0x1e ... 0x1f: /* endbr, nop */
        read_modrm(self);
        return writes(X86_NO_REGISTER);
    case 0x40 ... 0x4f: /* cmov */
    case 0xb6 ... 0xb7: /* movzx */
    case 0xbe ... 0xbf: /* movsx */
        read_modrm(self);
        return writes(self->reg);
    case 0x80 ... 0x8f:
        return (X86Instruction){X86_JUMP_IF, .number = read_number(self, false)};
    default:
        return (X86Instruction){X86_UNKNOWN};
    }
}

static X86Instruction decode_opcode(Decoder *self, uint8_t opcode) {
    switch (opcode) {
    case 0x00 ... 0x3f:
        return opcode == 0x0f ? two_byte_opcode(self) : arithmetic(self, opcode);
    case 0x50 ... 0x5f:
        return (X86Instruction){opcode & 8 ? X86_POP : X86_PUSH, low_register(self, opcode)};
    case 0x68:
    case 0x6a:
        return (X86Instruction){X86_PUSH, X86_NO_REGISTER, read_number(self, opcode == 0x6a)};
    case 0x70 ... 0x7f:
        return (X86Instruction){X86_JUMP_IF, .number = read_number(self, true)};
    case 0x80 ... 0x83:
        return arithmetic_with_number(self, opcode);
    case 0x84 ... 0x85: /* test */
        read_modrm(self);
        return writes(X86_NO_REGISTER);
    case 0x88 ... 0x8b:
        return move(self, opcode);
    case 0x63: /* movsxd */
    case 0x8d: /* lea */
        read_modrm(self);
        return writes(self->reg);
    case 0x90:
        return self->rex ? (X86Instruction){X86_UNKNOWN} : writes(X86_NO_REGISTER);
    case 0xb8 ... 0xbf: /* mov of a number */
        read_number(self, false);
        cursor_skip(&self->in, self->rex & REX_W ? 4 : 0);
        return writes(low_register(self, opcode));
    case 0xc1: /* shifts */
    case 0xd1:
    case 0xc6 ... 0xc7: /* mov of a number */
        read_modrm(self);
        if (opcode != 0xd1)
            read_number(self, opcode != 0xc7);
        return writes(self->rm);
    case 0xc3:
        return (X86Instruction){X86_RETURN};
    case 0xc9:
        return (X86Instruction){X86_LEAVE};
    case 0xe8:
        return (X86Instruction){X86_CALL, .number = read_number(self, false)};
    case 0xe9:
    case 0xeb:
        return (X86Instruction){X86_JUMP, .number = read_number(self, opcode == 0xeb)};
    case 0xff:
        read_modrm(self);
        if (self->reg == 2)
            return (X86Instruction){X86_INDIRECT_CALL};
        if (self->reg == 4 && self->rm == X86_NO_REGISTER)
            return (X86Instruction){X86_JUMP_THROUGH_MEMORY};
        return (X86Instruction){self->reg == 6 ? X86_PUSH : X86_UNKNOWN, self->rm};
    default:
        return (X86Instruction){X86_UNKNOWN};
    }
}

static bool is_prefix(uint8_t byte) {
    return byte == 0x66 || byte == 0xf2 || byte == 0xf3 || byte == 0x2e || byte == 0x3e ||
           byte == 0x64 || byte == 0x65;
}

X86Instruction x86_decode(Cursor code, bool is_64_bit) {
    Decoder self = {code};
    uint8_t opcode = cursor_u8(&self.in);
    for (unsigned i = 0; i < MAX_PREFIXES && is_prefix(opcode); i++) {
        self.is_16_bit |= opcode == 0x66;
        opcode = cursor_u8(&self.in);
    }
    if (is_64_bit && (opcode & 0xf0) == 0x40) {
        self.rex = opcode;
        opcode = cursor_u8(&self.in);
    }
    self.is_16_bit &= !(self.rex & REX_W);
    self.is_word = is_64_bit ? self.rex & REX_W : !self.is_16_bit;
    X86Instruction instruction = decode_opcode(&self, opcode);
    instruction.size = (unsigned)(self.in.at - code.at);
    if (self.in.failed || (self.is_16_bit && instruction.effect != X86_PLAIN))
        instruction.effect = X86_UNKNOWN;
    return instruction;
}
