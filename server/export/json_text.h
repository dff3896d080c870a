/* JSON written straight into a buffer. For tens of thousands of rows that is several times as fast
 * as building them as values. */
#pragma once

#include "decoder/base/text.h"

static inline void append_number(GString *out, uint64_t value) {
    char digits[20], *start = digits + sizeof digits;
    do
        *--start = (char)('0' + value % 10);
    while (value /= 10);
    g_string_append_len(out, start, digits + sizeof digits - start);
}

static inline int append_dumped(const char *text, size_t size, void *out) {
    g_string_append_len(out, text, (gssize)size);
    return 0;
}

/* Takes over `value`. */
static inline void append_json(GString *out, json_t *value, size_t flags) {
    json_dump_callback(value, append_dumped, out,
                       JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) | flags);
    json_decref(value);
}

/* `text` is clean, as a Name's is, so only quotes and backslashes need an escape. */
static inline void append_name(GString *out, const char *text) {
    if (strpbrk(text, "\"\\"))
        append_json(out, json_string_nocheck(text), 0);
    else
        g_string_append_c(g_string_append(g_string_append_c(out, '"'), text), '"');
}
