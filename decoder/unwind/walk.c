#include "decoder/unwind/walk.h"

#include "decoder/unwind/expression.h"

uint64_t unsigned_address_mask(uint64_t top) {
    return UINT64_MAX >> __builtin_clzll(top | UINT32_MAX);
}

bool walk_start(Walk *walk, const Arch *arch, uint64_t mask, Cursor values, Cursor dump,
                uint64_t top) {
    ThreadState *state = &walk->state;
    state->arch = arch;
    state->known = 0;
    state->dump = dump;
    uint64_t word_mask = arch->word_size == 8 ? UINT64_MAX : UINT32_MAX;
    for (uint64_t left = mask; left; left &= left - 1) {
        unsigned number = (unsigned)__builtin_ctzll(left), slot = arch_slot_of_perf(arch, number);
        uint64_t value = cursor_u64(&values) & word_mask;
        if (number == arch->perf_pc)
            state->pc = value;
        else if (slot != NO_SLOT)
            state_set_register(state, slot, value);
    }
    if (!(mask >> arch->perf_pc & 1) || !state_register(state, arch->sp, &state->dump_address))
        return false;
    walk->pc_is_exact = true;
    walk->address_mask = word_mask;
    if (arch->signs_addresses)
        walk->address_mask = unsigned_address_mask(MAX(top, state->dump_address));
    if (arch == &arch_arm)
        walk->address_mask--; /* the Thumb bit */
    return true;
}

static inline bool recover(const Recovery *how, const ThreadState *state, uint64_t cfa,
                           uint64_t *value) {
    uint64_t offset = (uint64_t)(int64_t)how->offset;
    switch (how->kind) {
    case RECOVER_SAVED_AT:
        return state_read(state, cfa + offset, value);
    case RECOVER_FROM_REGISTER:
        if (!state_register(state, how->from, value))
            return false;
        *value += offset;
        return true;
    case RECOVER_EXPRESSION:
        return expression_evaluate(how->ops, how->op_count, state, cfa, value);
    case RECOVER_AT_EXPRESSION:
        return expression_evaluate(how->ops, how->op_count, state, cfa, value) &&
               state_read(state, *value, value);
    default:
        return false;
    }
}

/* An epilogue's rules still name the stack slots of registers that it has already popped. */
static bool already_restored(const Recovery *how, const ThreadState *state, uint64_t cfa) {
    return how->kind == RECOVER_SAVED_AT &&
           cfa + (uint64_t)(int64_t)how->offset < state->dump_address;
}

static void restore_registers(ThreadState *state, const FrameRule *rule, uint64_t cfa) {
    uint64_t values[SLOT_COUNT], recovered = 0;
    for (unsigned i = 0; i < rule->count; i++)
        recovered |= (uint64_t)recover(&rule->registers[i], state, cfa, &values[i]) << i;
    state_set_register(state, state->arch->sp, cfa - state->arch->cfa_bias);
    for (unsigned i = 0; i < rule->count; i++) {
        const Recovery *how = &rule->registers[i];
        if (recovered >> i & 1)
            state_set_register(state, how->slot, values[i]);
        else if (how->slot != state->arch->sp && !already_restored(how, state, cfa))
            state_forget_register(state, how->slot);
    }
}

WalkResult walk_by_any_rule(Walk *walk, const FrameRule *rule) {
    ThreadState *state = &walk->state;
    if (rule->return_address.kind == RECOVER_UNDEFINED) {
        bool moved = rule->switches_stack && walk_by_frame_pointer(walk) == WALK_MOVED;
        return moved ? WALK_MOVED : WALK_AT_ROOT;
    }
    uint64_t cfa = 0, pc = 0, old_sp = state->registers[state->arch->sp];
    if (!recover(&rule->cfa, state, 0, &cfa)) {
        bool lost_sp = !(state->known >> state->arch->sp & 1);
        return lost_sp ? walk_by_frame_pointer(walk) : WALK_CUT;
    }
    if (!recover(&rule->return_address, state, cfa, &pc))
        return WALK_CUT;
    pc &= walk->address_mask;
    if (pc == 0)
        return WALK_AT_ROOT;
    restore_registers(state, rule, cfa);

    /* Only a signal, which may have a stack of its own, or a leaf need not move up the stack. */
    uint64_t sp = state->registers[state->arch->sp];
    bool moved_up = sp > old_sp || (sp == old_sp && walk->pc_is_exact && pc != state->pc);
    if (!moved_up && !rule->is_signal_frame)
        return WALK_CUT;
    state->pc = pc;
    walk->pc_is_exact = rule->is_signal_frame;
    return WALK_MOVED;
}

WalkResult walk_by_frame_pointer(Walk *walk) {
    ThreadState *state = &walk->state;
    const Arch *arch = state->arch;
    const FrameRecord *record = &arch->frame_record;
    int64_t word = arch->word_size;
    uint64_t fp = 0, saved_fp = 0, pc = 0;
    if (!state_register(state, arch->fp, &fp))
        return WALK_CUT;
    if (fp == 0)
        return WALK_AT_ROOT;
    if (fp < state->registers[arch->sp] || fp % (uint64_t)word ||
        !state_read(state, fp + (uint64_t)(record->saved_pointer * word), &saved_fp) ||
        !state_read(state, fp + (uint64_t)(record->return_address * word), &pc))
        return WALK_CUT;
    state->pc = pc & walk->address_mask;
    state->known = 0;
    state_set_register(state, arch->fp, saved_fp);
    state_set_register(state, arch->sp, fp + (uint64_t)(record->caller_sp * word));
    if (!record->sp_is_exact)
        state_forget_register(state, arch->sp);
    walk->pc_is_exact = false;
    return state->pc ? WALK_MOVED : WALK_AT_ROOT;
}

bool walk_is_past_dump(const Walk *walk, const FrameRule *rule) {
    const uint64_t largest_stack = 8 << 20, largest_signal_frame = 64 << 10,
                   saved_registers_reach = 1024;
    const ThreadState *state = &walk->state;
    const Arch *arch = state->arch;
    uint64_t needed = 0, size = cursor_left(&state->dump);
    if (rule && rule->is_signal_frame) {
        needed = state->registers[arch->sp] + saved_registers_reach;
    } else if (rule && recover(&rule->cfa, state, 0, &needed)) {
        needed += (uint64_t)MAX(rule->return_address.offset + (int64_t)arch->word_size, 0);
    } else if (rule && rule->cfa.kind == RECOVER_UNDEFINED) {
        return false;
    } else if (state_register(state, arch->fp, &needed)) { /* also for a realigned stack's rule */
        needed += 2 * (uint64_t)arch->word_size;
    }
    /* A signal handler may have a stack of its own. */
    bool left_stack = walk->pc_is_exact && state->registers[arch->sp] - state->dump_address >
                                               size + largest_signal_frame;
    return !left_stack && needed - state->dump_address > size &&
           needed - state->dump_address < largest_stack;
}
