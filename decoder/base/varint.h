/* Writes LEB128 varints, which cursor_varint reads, and reads signed ones. */
#pragma once

#include "decoder/base/cursor.h"

enum {
    VARINT_MAX_SIZE = 10
};

/* Returns the byte after the value. */
static inline uint8_t *varint_store(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline void varint_append(GString *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static inline int64_t cursor_signed_varint(Cursor *in) {
    const uint8_t *start = in->at;
    uint64_t value = cursor_varint(in);
    size_t bits = 7 * (size_t)(in->at - start);
    if (!in->failed && bits < 64 && in->at[-1] & 0x40)
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

/* Maps differences of either sign to small numbers. */
static inline uint64_t zigzag(uint64_t difference) {
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t value) {
    return value >> 1 ^ (0 - (value & 1));
}
