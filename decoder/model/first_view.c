#include "decoder/model/first_view.h"

#include "decoder/base/varint.h"
#include "decoder/model/compress.h"
#include "decoder/model/sections.h"

/* The sections' tags. */
enum {
    VIEW_LAYOUT = 0,
    VIEW_JSON = 1,
    VIEW_SECTIONS
};

enum {
    MAX_EXPANDED_VIEW = 1 << 30
};

GBytes *first_view_pack(unsigned layout, const char *json, size_t size) {
    g_autoptr(GString) out = g_string_new(NULL);
    size_t begun = section_begin(out, VIEW_LAYOUT);
    varint_append(out, layout);
    section_end(out, begun);
    begun = section_begin(out, VIEW_JSON);
    g_string_append_len(out, json, (gssize)size);
    section_end(out, begun);
    return blob_compress(out->str, out->len);
}

GString *first_view_unpack(GBytes *packed, unsigned layout) {
    g_autoptr(GBytes) plain = blob_expand(packed, MAX_EXPANDED_VIEW, NULL);
    Cursor sections[VIEW_SECTIONS];
    if (!plain || !sections_read(cursor_over_bytes(plain), sections, VIEW_SECTIONS) ||
        cursor_varint(&sections[VIEW_LAYOUT]) != layout)
        return NULL;
    size_t size = cursor_left(&sections[VIEW_JSON]);
    return size ? g_string_new_len((const char *)sections[VIEW_JSON].at, (gssize)size) : NULL;
}
