/* Bounds-checked reading of untrusted bytes in either byte order. Read the fields, then test
 * `failed` once. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *at, *end;
    bool big_endian;
    bool failed; /* sticky: later reads yield 0 */
} Cursor;

static inline Cursor cursor_over(const void *data, size_t size, bool big_endian) {
    const uint8_t *start = data ? data : (const uint8_t *)"";
    return (Cursor){.at = start, .end = start + size, .big_endian = big_endian};
}

static inline size_t cursor_left(const Cursor *c) {
    return (size_t)(c->end - c->at);
}

static inline void cursor_fail(Cursor *c) {
    c->failed = true;
    c->at = c->end;
}

/* Splits off the next `size` bytes as a cursor that cannot see past them. */
static inline Cursor cursor_take(Cursor *c, uint64_t size) {
    if (G_UNLIKELY(size > cursor_left(c))) {
        cursor_fail(c);
        return *c;
    }
    Cursor part = *c;
    c->at += size;
    part.end = c->at;
    return part;
}

/* As cursor_take, for `count` items, where the product might overflow. */
static inline Cursor cursor_take_array(Cursor *c, uint64_t count, uint64_t item_size) {
    uint64_t size = 0;
    return cursor_take(c, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void cursor_skip(Cursor *c, uint64_t size) {
    cursor_take(c, size);
}

static inline uint16_t load_u16(const uint8_t *at, bool big_endian) {
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return big_endian ? GUINT16_FROM_BE(value) : GUINT16_FROM_LE(value);
}

static inline uint32_t load_u32(const uint8_t *at, bool big_endian) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return big_endian ? GUINT32_FROM_BE(value) : GUINT32_FROM_LE(value);
}

static inline uint64_t load_u64(const uint8_t *at, bool big_endian) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return big_endian ? GUINT64_FROM_BE(value) : GUINT64_FROM_LE(value);
}

/* The next `size` bytes, at most 8, or zeros if there are fewer. */
static inline const uint8_t *cursor_field(Cursor *c, size_t size) {
    static const uint8_t zeros[8];
    if (G_UNLIKELY(size > cursor_left(c))) {
        cursor_fail(c);
        return zeros;
    }
    c->at += size;
    return c->at - size;
}

static inline uint8_t cursor_u8(Cursor *c) {
    return *cursor_field(c, 1);
}

static inline uint16_t cursor_u16(Cursor *c) {
    return load_u16(cursor_field(c, 2), c->big_endian);
}

static inline uint32_t cursor_u32(Cursor *c) {
    return load_u32(cursor_field(c, 4), c->big_endian);
}

static inline uint64_t cursor_u64(Cursor *c) {
    return load_u64(cursor_field(c, 8), c->big_endian);
}

/* LEB128. */
static inline uint64_t cursor_varint(Cursor *c) {
    if (G_LIKELY(c->at < c->end && *c->at < 0x80))
        return *c->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && c->at < c->end; shift += 7) {
        uint8_t byte = *c->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(c);
    return 0;
}

/* The bytes before the next NUL, or all that are left. Moves past the NUL. */
static inline Cursor cursor_text(Cursor *c) {
    Cursor text = cursor_take(c, strnlen((const char *)c->at, cursor_left(c)));
    if (c->at < c->end)
        c->at++;
    return text;
}

/* What is left, up to any NUL, as a string that the caller frees. */
static inline char *cursor_dup(Cursor c) {
    return g_strndup((const char *)c.at, cursor_left(&c));
}

static inline bool cursor_starts_with(Cursor c, const char *prefix) {
    return cursor_left(&c) >= strlen(prefix) && memcmp(c.at, prefix, strlen(prefix)) == 0;
}
