#include "decoder/unwind/calls.h"

#include "decoder/unwind/x86_instruction.h"

static bool is_x86(const Code *code) {
    return code->machine == EM_X86_64 || code->machine == EM_386;
}

bool knows_branches(const Code *code) {
    return is_x86(code) || code->machine == EM_AARCH64;
}

Branch branch_at(const Code *code, uint64_t address) {
    Cursor in = code_from(code, address);
    if (is_x86(code)) {
        uint8_t opcode = cursor_u8(&in);
        uint64_t end = address + (opcode == 0xeb ? 2 : 5);
        int32_t distance = opcode == 0xeb ? (int8_t)cursor_u8(&in) : (int32_t)cursor_u32(&in);
        if (!in.failed && (opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb))
            return (Branch){opcode == 0xe8 ? BRANCH_CALL : BRANCH_JUMP,
                            end + (uint64_t)(int64_t)distance};
    } else if (code->machine == EM_AARCH64 && address % 4 == 0) {
        const uint64_t sign = 1 << 25;
        uint32_t word = cursor_u32(&in);
        if ((word & 0x7c000000) == 0x14000000) /* b and bl */
            return (Branch){word >> 31 ? BRANCH_CALL : BRANCH_JUMP,
                            address + 4 * (((word & 0x3ffffff) ^ sign) - sign)};
    }
    return (Branch){BRANCH_NONE};
}

Branch call_before(const Code *code, uint64_t address) {
    Branch branch = branch_at(code, address - (is_x86(code) ? 5 : 4));
    return branch.kind == BRANCH_CALL ? branch : (Branch){BRANCH_NONE};
}

bool follows_indirect_call(const Code *code, uint64_t address) {
    if (code->machine == EM_AARCH64) {
        Cursor in = code_from(code, address - 4);
        return (cursor_u32(&in) & 0xfefff000) == 0xd63f0000; /* blr, and its signed forms */
    }
    for (unsigned size = 2; is_x86(code) && size <= 7; size++) {
        Cursor in = code_from(code, address - size);
        if (cursor_u8(&in) == 0xff && x86_operand_size(in) == size - 1 &&
            (cursor_u8(&in) >> 3 & 7) == 2)
            return true;
    }
    return false;
}
