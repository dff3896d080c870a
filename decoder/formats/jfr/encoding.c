#include "decoder/formats/jfr/encoding.h"

#include "decoder/base/text.h"

enum {
    MOST_UNITS = 2 * TEXT_MAX_SIZE
};

void jfr_string_skip(Cursor *in) {
    uint8_t encoding = cursor_u8(in);
    if (encoding == JFR_STRING_NULL || encoding == JFR_STRING_EMPTY)
        return;
    uint64_t length = jfr_varint(in);
    if (encoding == JFR_STRING_UTF8 || encoding == JFR_STRING_LATIN1)
        cursor_skip(in, length);
    else if (encoding == JFR_STRING_UTF16)
        for (; length && !in->failed; length--)
            jfr_varint(in);
    else if (encoding != JFR_STRING_CONSTANT)
        cursor_fail(in);
}

/* The JVM's UTF-8 has a character above U+FFFF as two surrogates, of three bytes each. */
static void append_modified_utf8(const uint8_t *at, const uint8_t *end, GString *out) {
    const uint8_t *uncopied = at;
    while ((at = memchr(at, 0xed, (size_t)(end - at))) && end - at >= 6) {
        if (at[1] >> 4 != 0xa || at[3] != 0xed || at[4] >> 4 != 0xb) {
            at++;
            continue;
        }
        g_string_append_len(out, (const char *)uncopied, at - uncopied);
        gunichar high = (at[1] & 0xfU) << 6 | (at[2] & 0x3fU);
        gunichar low = (at[4] & 0xfU) << 6 | (at[5] & 0x3fU);
        g_string_append_unichar(out, 0x10000 + (high << 10 | low));
        uncopied = at += 6;
    }
    g_string_append_len(out, (const char *)uncopied, end - uncopied);
}

void jfr_string_append(Cursor in, GString *out) {
    uint8_t encoding = cursor_u8(&in);
    if (encoding < JFR_STRING_UTF8)
        return;
    uint64_t length = jfr_varint(&in);
    length = MIN(length, MIN(cursor_left(&in), MOST_UNITS));
    if (encoding == JFR_STRING_UTF8) {
        append_modified_utf8(in.at, in.at + length, out);
        return;
    }
    gunichar2 units[MOST_UNITS];
    for (uint64_t i = 0; i < length; i++)
        units[i] = encoding == JFR_STRING_LATIN1 ? cursor_u8(&in) : (gunichar2)jfr_varint(&in);
    g_autofree char *text = length ? g_utf16_to_utf8(units, (glong)length, NULL, NULL, NULL) : NULL;
    g_string_append(out, text ? text : "");
}
