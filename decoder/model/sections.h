/* The framing inside every stored blob: a list of sections, in any order.
 *
 *     varint tag, varint size, `size` bytes
 *
 * A reader skips the tags that it does not know, and an absent section reads as an empty one. So a
 * new field takes a new tag, and no tag ever changes its meaning. */
#pragma once

#include "decoder/base/cursor.h"

/* What is appended to `out` between these two is the section. They may nest. */
size_t section_begin(GString *out, unsigned tag);
void section_end(GString *out, size_t begun);

/* Gives each tag below `count` its section. False if the framing is damaged. */
bool sections_read(Cursor in, Cursor *by_tag, unsigned count);

static inline Cursor cursor_over_bytes(GBytes *bytes) {
    return cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), false);
}
