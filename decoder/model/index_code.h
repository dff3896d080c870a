/* Codes a list of indices into a table whose rows are numbered as the list first uses them. Where
 * nearly every sample has a stack of its own, nearly every index is then the next row, which is 0.
 * Any other is its index plus one. Start a list with a zeroed IndexCode. */
#pragma once

#include "decoder/base/cursor.h"

typedef struct {
    uint64_t next_row;
} IndexCode;

static inline uint64_t index_encode(IndexCode *code, uint64_t index) {
    uint64_t number = index == code->next_row ? 0 : index + 1;
    code->next_row = MAX(code->next_row, index + 1);
    return number;
}

/* As cursor_varint. It suits numbers of mixed lengths, where a branch would be mispredicted. */
static inline uint64_t cursor_branchless_varint(Cursor *in) {
    uint32_t word = cursor_left(in) >= 4 ? load_u32(in->at, false) : UINT32_MAX;
    uint32_t last_bytes = ~word & 0x80808080;
    if (G_UNLIKELY(!last_bytes))
        return cursor_varint(in);
    in->at += (unsigned)__builtin_ctz(last_bytes) / 8 + 1;
    word &= last_bytes ^ (last_bytes - 1);
    return (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000) | (word >> 3 & 0xfe00000);
}

/* Undoes index_encode. The caller checks the index against its table. */
static inline uint64_t index_of_number(IndexCode *code, uint64_t number) {
    uint64_t index = number - 1 + (code->next_row + 1) * !number;
    code->next_row = MAX(code->next_row, index + 1);
    return index;
}

static inline uint64_t index_decode(IndexCode *code, Cursor *in) {
    return index_of_number(code, cursor_branchless_varint(in));
}
