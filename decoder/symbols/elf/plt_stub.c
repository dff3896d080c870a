#include "decoder/symbols/elf/plt_stub.h"

#include <elf.h>

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define ENDBR32 "\xf3\x0f\x1e\xfb"
#define BND_PREFIX "\xf2"
#define JUMP_THROUGH_MEMORY "\xff\x25"
#define JUMP_THROUGH_EBX "\xff\xa3"
#define PUSH_CONSTANT "\x68"
#define MOVE_CONSTANT_TO_R11 "\x41\xbb"
#define LOAD_R11 "\x4c\x8b\x1d"
#define NOP "\x90"
#define WIDE_NOP "\x66\x90"

#define ARM_BTI_C 0xd503245fU
#define ARM_ADRP_X16 0x90000010U
#define ARM_ADRP_MASK 0x9f00001fU
#define ARM_LDR_X17_FROM_X16 0xf9400211U
#define ARM_ADD_TO_X16 0x91000210U
#define ARM_IMMEDIATE_MASK 0xffc003ffU
#define ARM_AUTIA1716 0xd503219fU
#define ARM_BR_X17 0xd61f0220U
#define ARM_NOP 0xd503201fU

enum {
    X86_STUB_SIZE = 16,
    X86_SHORT_STUB_SIZE = 8, /* where nothing is bound lazily */
};

static bool skip_if(Cursor *code, const char *bytes) {
    bool present = cursor_starts_with(*code, bytes);
    cursor_skip(code, present ? strlen(bytes) : 0);
    return present;
}

static uint64_t signed_u32(Cursor *code) {
    return (uint64_t)(int64_t)(int32_t)cursor_u32(code);
}

/* `rest` follows the jump. */
static Stub x86_stub(StubKind kind, uint64_t target, const uint8_t *start, Cursor rest) {
    bool is_short =
        (skip_if(&rest, WIDE_NOP) || skip_if(&rest, NOP)) && rest.at - start == X86_SHORT_STUB_SIZE;
    return (Stub){rest.failed ? STUB_UNKNOWN : kind, is_short ? X86_SHORT_STUB_SIZE : X86_STUB_SIZE,
                  target};
}

static Stub decode_x86_64(Cursor code, uint64_t address) {
    const uint8_t *start = code.at;
    if (skip_if(&code, ENDBR64) && skip_if(&code, PUSH_CONSTANT))
        return (Stub){STUB_BY_RELOCATION, X86_STUB_SIZE, cursor_u32(&code) * sizeof(Elf64_Rela)};
    if (skip_if(&code, MOVE_CONSTANT_TO_R11)) /* mold's way to pass the entry's number */
        cursor_skip(&code, 4);
    skip_if(&code, BND_PREFIX);
    /* A retpoline loads the slot, and jumps by a call. */
    bool uses_slot = skip_if(&code, JUMP_THROUGH_MEMORY) || skip_if(&code, LOAD_R11);
    StubKind kind = uses_slot ? STUB_BY_SLOT : STUB_UNKNOWN;
    uint64_t distance = signed_u32(&code);
    return x86_stub(kind, address + (uint64_t)(code.at - start) + distance, start, code);
}

static Stub decode_i386(Cursor code, G_GNUC_UNUSED uint64_t address) {
    const uint8_t *start = code.at;
    if (skip_if(&code, ENDBR32) && skip_if(&code, PUSH_CONSTANT))
        return (Stub){STUB_BY_RELOCATION, X86_STUB_SIZE, cursor_u32(&code)};
    StubKind kind = STUB_UNKNOWN;
    if (skip_if(&code, JUMP_THROUGH_MEMORY))
        kind = STUB_BY_SLOT;
    else if (skip_if(&code, JUMP_THROUGH_EBX))
        kind = STUB_BY_GOT_OFFSET;
    uint64_t target = kind == STUB_BY_SLOT ? cursor_u32(&code) : signed_u32(&code);
    return x86_stub(kind, target, start, code);
}

static bool skip_instruction(Cursor *code, uint32_t instruction) {
    Cursor after = *code;
    bool present = cursor_u32(&after) == instruction;
    if (present)
        *code = after;
    return present;
}

static uint64_t adrp_page(uint32_t adrp, uint64_t address) {
    const uint64_t sign = 1 << 20;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    return (address & ~0xfffULL) + (((pages ^ sign) - sign) << 12);
}

static Stub decode_aarch64(Cursor code, uint64_t address) {
    const uint8_t *start = code.at;
    code.big_endian = false; /* instructions are always little-endian */
    address += skip_instruction(&code, ARM_BTI_C) ? 4 : 0;
    uint32_t adrp = cursor_u32(&code), load = cursor_u32(&code), add = cursor_u32(&code);
    skip_instruction(&code, ARM_AUTIA1716);
    if ((adrp & ARM_ADRP_MASK) != ARM_ADRP_X16 ||
        (load & ARM_IMMEDIATE_MASK) != ARM_LDR_X17_FROM_X16 ||
        (add & ARM_IMMEDIATE_MASK) != ARM_ADD_TO_X16 || !skip_instruction(&code, ARM_BR_X17))
        return (Stub){STUB_UNKNOWN, 4};
    skip_instruction(&code, ARM_NOP);
    uint64_t slot = adrp_page(adrp, address) + 8ULL * (load >> 10 & 0xfff);
    return (Stub){STUB_BY_SLOT, (uint32_t)(code.at - start), slot};
}

const PltFormat *plt_format(unsigned machine, unsigned elf_class) {
    static const PltFormat formats[] = {
        {EM_X86_64, ELFCLASS64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE,
         decode_x86_64},
        {EM_386, ELFCLASS32, R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_IRELATIVE, decode_i386},
        {EM_AARCH64, ELFCLASS64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE,
         decode_aarch64},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].machine == machine && formats[i].elf_class == elf_class)
            return &formats[i];
    return NULL;
}
