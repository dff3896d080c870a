/* A thread's state at a sample: its registers and a copy of the top of its stack. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/symbols/cfi/arch.h"

typedef struct {
    const Arch *arch;
    uint64_t pc;
    uint64_t registers[SLOT_COUNT];
    uint64_t known; /* a bit for each slot */
    Cursor dump;
    uint64_t dump_address;
} ThreadState;

static inline bool state_register(const ThreadState *state, unsigned slot, uint64_t *value) {
    if (slot >= SLOT_COUNT || !(state->known >> slot & 1))
        return false;
    *value = state->registers[slot];
    return true;
}

static inline void state_set_register(ThreadState *state, unsigned slot, uint64_t value) {
    state->registers[slot] = value;
    state->known |= UINT64_C(1) << slot;
}

static inline void state_forget_register(ThreadState *state, unsigned slot) {
    state->known &= ~(UINT64_C(1) << slot);
}

/* One word of the stack. False outside the dump. */
static inline bool state_read(const ThreadState *state, uint64_t address, uint64_t *value) {
    uint64_t offset = address - state->dump_address;
    size_t size = cursor_left(&state->dump), word = state->arch->word_size;
    if (offset > size || size - offset < word)
        return false;
    const uint8_t *at = state->dump.at + offset;
    *value =
        word == 8 ? load_u64(at, state->dump.big_endian) : load_u32(at, state->dump.big_endian);
    return true;
}
