#include "decoder/symbols/cfi/rule.h"

#include <dwarf.h>

#include "decoder/base/hash.h"

static bool fits_offset(Dwarf_Word number) {
    return (int64_t)number == (int32_t)number;
}

Recovery recovery_from_register(const Arch *arch, uint64_t number, Dwarf_Word offset) {
    unsigned slot = arch_slot_of_dwarf(arch, number);
    if (slot == NO_SLOT)
        return (Recovery){.kind = RECOVER_UNDEFINED};
    return (Recovery){.kind = RECOVER_FROM_REGISTER, .from = slot, .offset = (int32_t)offset};
}

static Recovery by_expression(RecoverKind kind, const Dwarf_Op *ops, size_t count) {
    if (count == 0 || count > UINT8_MAX)
        return (Recovery){.kind = RECOVER_UNDEFINED};
    return (Recovery){
        .kind = kind, .op_count = (uint8_t)count, .ops = g_memdup2(ops, count * sizeof *ops)};
}

static Recovery compile_cfa(Dwarf_Frame *frame, const Arch *arch) {
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0)
        return (Recovery){.kind = RECOVER_UNDEFINED};
    if (count == 1 && ops[0].atom == DW_OP_bregx && fits_offset(ops[0].number2))
        return recovery_from_register(arch, ops[0].number, ops[0].number2);
    return by_expression(RECOVER_EXPRESSION, ops, count);
}

static Recovery compile_register(Dwarf_Frame *frame, const Arch *arch, int number) {
    Dwarf_Op room[3], *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return (Recovery){.kind = RECOVER_UNDEFINED};
    if (count == 0)
        return (Recovery){.kind = ops ? RECOVER_UNDEFINED : RECOVER_UNCHANGED};
    if (count == 1 && ops[0].atom == DW_OP_regx)
        return recovery_from_register(arch, ops[0].number, 0);
    if (count == 1 && ops[0].atom == DW_OP_call_frame_cfa)
        return (Recovery){.kind = RECOVER_SAVED_AT};
    if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
        fits_offset(ops[1].number))
        return (Recovery){.kind = RECOVER_SAVED_AT, .offset = (int32_t)ops[1].number};
    if (ops[count - 1].atom == DW_OP_stack_value)
        return by_expression(RECOVER_EXPRESSION, ops, count - 1);
    return by_expression(RECOVER_AT_EXPRESSION, ops, count);
}

/* libdw spells out "the stack pointer is the CFA", which a walk assumes anyway. */
static bool is_plain_cfa(const Recovery *recovery) {
    return recovery->kind == RECOVER_EXPRESSION && recovery->op_count == 1 &&
           recovery->ops[0].atom == DW_OP_call_frame_cfa;
}

static uint8_t compile_registers(Dwarf_Frame *frame, const Arch *arch, Recovery *out) {
    uint8_t count = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        unsigned number = slot == LINK_SLOT ? arch->link_number : slot;
        if (number == NO_SLOT || number == arch->pc_number)
            continue;
        Recovery recovery = compile_register(frame, arch, (int)number);
        recovery.slot = (uint8_t)slot;
        /* libdw calls some untouched callee-saved registers undefined, x86-64's rbx for one. */
        bool changes = recovery.kind != RECOVER_UNCHANGED && recovery.kind != RECOVER_UNDEFINED;
        if (changes && !(slot == arch->sp && is_plain_cfa(&recovery)))
            out[count++] = recovery;
        else
            g_free(recovery.ops);
    }
    return count;
}

static bool is_saved_below(const Recovery *how, int32_t *lowest) {
    *lowest = MIN(*lowest, how->offset);
    return how->kind == RECOVER_SAVED_AT && how->offset <= -8 && how->offset >= -UINT16_MAX;
}

static uint16_t usual_frame_size(const FrameRule *rule, const Arch *arch) {
    int32_t lowest = 0;
    bool usual = arch->word_size == 8 && !rule->is_signal_frame &&
                 rule->cfa.kind == RECOVER_FROM_REGISTER &&
                 is_saved_below(&rule->return_address, &lowest);
    for (unsigned i = 0; i < rule->count; i++)
        usual &=
            is_saved_below(&rule->registers[i], &lowest) && rule->registers[i].slot != arch->sp;
    return usual ? (uint16_t)-lowest : 0;
}

FrameRule *frame_rule_new(const FrameRule *head, const Recovery *registers, const Arch *arch) {
    FrameRule *rule = g_malloc(sizeof *rule + head->count * sizeof *registers);
    *rule = *head;
    memcpy(rule->registers, registers, head->count * sizeof *registers);
    rule->frame_size = usual_frame_size(rule, arch);
    return rule;
}

FrameRule *frame_rule_compile(Dwarf_CFI *cfi, const Arch *arch, uint64_t address) {
    Dwarf_Frame *frame = NULL;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return NULL;
    Recovery registers[SLOT_COUNT];
    FrameRule head = {compile_cfa(frame, arch), .count = compile_registers(frame, arch, registers)};
    int column = dwarf_frame_info(frame, NULL, NULL, &head.is_signal_frame);
    head.return_address = compile_register(frame, arch, column);
    if (head.return_address.kind == RECOVER_UNCHANGED)
        head.return_address = recovery_from_register(arch, (uint64_t)column, 0);
    free(frame);
    return frame_rule_new(&head, registers, arch);
}

FrameRule *frame_rule_unknown(void) {
    FrameRule *rule = g_new0(FrameRule, 1);
    rule->cfa.kind = RECOVER_UNDEFINED;
    rule->return_address.kind = RECOVER_SAVED_AT;
    return rule;
}

void frame_rule_free(FrameRule *rule) {
    if (!rule)
        return;
    g_free(rule->cfa.ops);
    g_free(rule->return_address.ops);
    for (unsigned i = 0; i < rule->count; i++)
        g_free(rule->registers[i].ops);
    g_free(rule);
}

/* All of a recovery but its operations. */
static uint64_t recovery_word(const Recovery *how) {
    uint32_t bytes = (uint32_t)how->kind << 24 | how->slot << 16 | how->from << 8 | how->op_count;
    return (uint64_t)bytes << 32 | (uint32_t)how->offset;
}

static uint64_t hash_recovery(uint64_t hash, const Recovery *how) {
    for (unsigned i = 0; i < how->op_count; i++)
        hash =
            hash_pair(hash_pair(hash + how->ops[i].atom, how->ops[i].number), how->ops[i].number2);
    return hash_pair(hash, recovery_word(how));
}

guint frame_rule_hash(gconstpointer rule) {
    const FrameRule *self = rule;
    uint64_t hash = hash_recovery(hash_recovery(0, &self->cfa), &self->return_address);
    for (unsigned i = 0; i < self->count; i++)
        hash = hash_recovery(hash, &self->registers[i]);
    return (guint)hash;
}

static bool recovery_equal(const Recovery *a, const Recovery *b) {
    bool equal = recovery_word(a) == recovery_word(b);
    for (unsigned i = 0; equal && i < a->op_count; i++)
        equal = a->ops[i].atom == b->ops[i].atom && a->ops[i].number == b->ops[i].number &&
                a->ops[i].number2 == b->ops[i].number2;
    return equal;
}

gboolean frame_rule_equal(gconstpointer left, gconstpointer right) {
    const FrameRule *a = left, *b = right;
    bool equal = a->count == b->count && a->is_signal_frame == b->is_signal_frame &&
                 a->switches_stack == b->switches_stack && a->frame_size == b->frame_size &&
                 recovery_equal(&a->cfa, &b->cfa) &&
                 recovery_equal(&a->return_address, &b->return_address);
    for (unsigned i = 0; equal && i < a->count; i++)
        equal = recovery_equal(&a->registers[i], &b->registers[i]);
    return equal;
}
