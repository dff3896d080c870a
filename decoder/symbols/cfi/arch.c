#include "decoder/symbols/cfi/arch.h"

#include <elf.h>
#include <glib.h>

#include "decoder/base/text.h"

#define X NO_SLOT
#define BITS(count) ((UINT64_C(1) << (count)) - 1)
#define PERF_SLOTS(table) .perf_slots = (table), .perf_slot_count = G_N_ELEMENTS(table)

/* clang-format off */
static const uint8_t x86_64_slots[] = {
    0, 3, 2, 1, 4, 5, 6, 7, X, X, X, X, X, X, X, X, 8, 9, 10, 11, 12, 13, 14, 15};
static const uint8_t i386_slots[] = {0, 3, 1, 2, 6, 7, 5, 4};
/* Leaf functions save general registers in floating-point ones. DWARF numbers the even ones
 * first. */
static const uint8_t s390x_slots[] = {
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
    16, 20, 17, 21, 18, 22, 19, 23, 24, 28, 25, 29, 26, 30, 27, 31};
static const uint8_t ppc64_slots[] = {
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
    26, 27, 28, 29, 30, 31, X, X, X, X, LINK_SLOT};

const Arch arch_i386 = {
    .elf_machine = EM_386, .word_size = 4,
    .sp = 4, .fp = 5, .pc_number = 8, .link_number = X, .frame_record = {0, 1, 2, true},
    .usual_mask = BITS(16), .perf_pc = 8, PERF_SLOTS(i386_slots)};
const Arch arch_x86_64 = {
    .elf_machine = EM_X86_64, .word_size = 8,
    .sp = 7, .fp = 6, .pc_number = 16, .link_number = X, .frame_record = {0, 1, 2, true},
    .usual_mask = 0xff0fff, .perf_pc = 8, PERF_SLOTS(x86_64_slots), .narrow = &arch_i386};
const Arch arch_arm = {
    .elf_machine = EM_ARM, .word_size = 4,
    .sp = 13, .fp = X, .pc_number = X, .link_number = X,
    .usual_mask = BITS(16), .perf_pc = 15};
const Arch arch_aarch64 = {
    .elf_machine = EM_AARCH64, .word_size = 8,
    .sp = 31, .fp = 29, .pc_number = X, .link_number = X, .frame_record = {0, 1, 2, false},
    .signs_addresses = true, .usual_mask = BITS(33), .perf_pc = 32, .narrow = &arch_arm};
const Arch arch_riscv64 = {
    .elf_machine = EM_RISCV, .word_size = 8,
    .sp = 2, .fp = 8, .pc_number = X, .link_number = X, .frame_record = {-2, -1, 0, true},
    .usual_mask = BITS(32), .perf_pc = 0};
const Arch arch_s390x = {
    .elf_machine = EM_S390, .word_size = 8,
    .sp = 15, .fp = X, .pc_number = X, .link_number = X, .cfa_bias = 160,
    .usual_mask = BITS(34), .perf_pc = 33, PERF_SLOTS(s390x_slots)};
const Arch arch_ppc64 = {
    .elf_machine = EM_PPC64, .word_size = 8,
    .sp = 1, .fp = X, .pc_number = X, .link_number = 65,
    .usual_mask = BITS(45), .perf_pc = 32, PERF_SLOTS(ppc64_slots)};
/* clang-format on */

const Arch *arch_by_name(const char *name) {
    static const struct {
        const char *pattern;
        const Arch *arch;
    } names[] = {
        {"x86*", &arch_x86_64},   {"i?86", &arch_i386},    {"aarch64*", &arch_aarch64},
        {"arm64", &arch_aarch64}, {"arm*", &arch_arm},     {"riscv*", &arch_riscv64},
        {"s390*", &arch_s390x},   {"ppc64*", &arch_ppc64}, {"powerpc*", &arch_ppc64},
    };
    for (size_t i = 0; name && i < G_N_ELEMENTS(names); i++)
        if (name_matches(names[i].pattern, name))
            return names[i].arch;
    return NULL;
}

const Arch *arch_by_mask(uint64_t mask) {
    /* i386 and arm share a mask. */
    static const Arch *const distinct[] = {&arch_x86_64, &arch_aarch64, &arch_riscv64, &arch_s390x,
                                           &arch_ppc64};
    const uint64_t sve_length = UINT64_C(1) << 46;
    for (size_t i = 0; i < G_N_ELEMENTS(distinct); i++)
        if ((mask & ~sve_length) == distinct[i]->usual_mask)
            return distinct[i];
    return NULL;
}

unsigned arch_slot_of_dwarf(const Arch *arch, uint64_t number) {
    if (number < LINK_SLOT)
        return (unsigned)number;
    return number == arch->link_number && number != NO_SLOT ? LINK_SLOT : NO_SLOT;
}
