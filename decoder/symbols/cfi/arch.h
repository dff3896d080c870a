/* What a stack walk must know about an architecture. Any of them can be walked on any host. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A walk tracks the registers with DWARF numbers 0 to 31, each in the slot of that number, and
 * one more for a link register that is numbered higher. */
enum {
    LINK_SLOT = 32,
    SLOT_COUNT = 33,
    NO_SLOT = 0xff
};

/* Where a function with a frame pointer keeps its caller's state, in words from that pointer. */
typedef struct {
    int8_t saved_pointer, return_address, caller_sp;
    bool sp_is_exact; /* otherwise caller_sp is only a lower bound */
} FrameRecord;

typedef struct Arch {
    uint16_t elf_machine;
    uint8_t word_size;
    uint8_t sp, fp;      /* slots; fp is NO_SLOT where frames form no usable chain */
    uint8_t pc_number;   /* DWARF's, where rules read it; else NO_SLOT */
    uint8_t link_number; /* DWARF's number for LINK_SLOT; else NO_SLOT */
    uint8_t cfa_bias;    /* the canonical frame address (CFA) minus the caller's stack pointer */
    bool signs_addresses;
    FrameRecord frame_record;

    uint64_t usual_mask; /* the registers that perf samples */
    uint8_t perf_pc;
    const uint8_t *perf_slots; /* by perf's number; NULL where the first 32 agree with DWARF's */
    uint8_t perf_slot_count;
    const struct Arch *narrow; /* the architecture of its 32-bit tasks */
} Arch;

extern const Arch arch_x86_64, arch_i386, arch_aarch64, arch_arm, arch_riscv64, arch_s390x,
    arch_ppc64;

/* From `uname -m` or perf's family name. NULL if unknown. */
const Arch *arch_by_name(const char *name);

/* From the registers that perf sampled. NULL if unknown or ambiguous. */
const Arch *arch_by_mask(uint64_t mask);

unsigned arch_slot_of_dwarf(const Arch *arch, uint64_t number);

static inline unsigned arch_slot_of_perf(const Arch *arch, unsigned number) {
    if (arch->perf_slots)
        return number < arch->perf_slot_count ? arch->perf_slots[number] : NO_SLOT;
    return number < LINK_SLOT && number != arch->perf_pc ? number : NO_SLOT;
}
