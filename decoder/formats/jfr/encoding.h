/* How JFR writes numbers and strings. */
#pragma once

#include "decoder/base/cursor.h"

/* The byte that starts a string. */
typedef enum {
    JFR_STRING_NULL,
    JFR_STRING_EMPTY,
    JFR_STRING_CONSTANT, /* a key into the pool of strings follows */
    JFR_STRING_UTF8,
    JFR_STRING_UTF16, /* each unit is a varint */
    JFR_STRING_LATIN1,
} JfrStringEncoding;

/* LEB128, except that a ninth byte holds eight bits and is the last. */
static inline uint64_t jfr_varint(Cursor *in) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
        uint8_t byte = cursor_u8(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return value | (uint64_t)cursor_u8(in) << 56;
}

void jfr_string_skip(Cursor *in);

/* Appends the string at `in` as UTF-8, but only as much as a name can keep. A reference to the pool
 * appends nothing. */
void jfr_string_append(Cursor in, GString *out);
