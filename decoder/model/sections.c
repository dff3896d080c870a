#include "decoder/model/sections.h"

#include "decoder/base/varint.h"

size_t section_begin(GString *out, unsigned tag) {
    varint_append(out, tag);
    return out->len;
}

void section_end(GString *out, size_t begun) {
    uint8_t size[VARINT_MAX_SIZE];
    const uint8_t *end = varint_store(size, out->len - begun);
    g_string_insert_len(out, (gssize)begun, (const char *)size, end - size);
}

bool sections_read(Cursor in, Cursor *by_tag, unsigned count) {
    for (unsigned tag = 0; tag < count; tag++)
        by_tag[tag] = cursor_over(NULL, 0, false);
    while (cursor_left(&in)) {
        uint64_t tag = cursor_varint(&in);
        Cursor section = cursor_take(&in, cursor_varint(&in));
        if (tag < count)
            by_tag[tag] = section;
    }
    return !in.failed;
}
