#include "decoder/perf/tracepoints.h"

static Cursor read_blob(Cursor *in) {
    return cursor_take(in, cursor_u64(in));
}

/* Moves past everything that precedes the list of systems. */
static void skip_preamble(Cursor *in) {
    cursor_skip(in, strlen("\x17\x08\x44tracing"));
    cursor_text(in); /* version */
    in->big_endian = cursor_u8(in);
    cursor_skip(in, 1 + 4); /* sizes of a long and a page */
    for (int header = 0; header < 2; header++) {
        cursor_text(in);
        read_blob(in);
    }
    for (uint32_t left = cursor_u32(in); left && !in->failed; left--)
        read_blob(in); /* ftrace's own formats */
}

char *tracepoint_name(Cursor in, uint64_t id) {
    g_autofree char *id_line = g_strdup_printf("\nID: %" G_GUINT64_FORMAT "\n", id);
    skip_preamble(&in);
    for (uint32_t systems = cursor_u32(&in); systems && !in.failed; systems--) {
        Cursor system = cursor_text(&in);
        for (uint32_t left = cursor_u32(&in); left && !in.failed; left--) {
            Cursor format = read_blob(&in);
            if (!cursor_starts_with(format, "name: "))
                continue;
            cursor_skip(&format, strlen("name: "));
            const uint8_t *end = memchr(format.at, '\n', cursor_left(&format));
            Cursor name = cursor_take(&format, end ? (uint64_t)(end - format.at) : 0);
            if (cursor_starts_with(format, id_line))
                return g_strdup_printf("%.*s:%.*s", (int)cursor_left(&system), system.at,
                                       (int)cursor_left(&name), name.at);
        }
    }
    return NULL;
}
