#include "decoder/formats/perf/file/tracepoints.h"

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

typedef struct {
    Cursor system, name, fields;
} Tracepoint;

static bool find(Cursor in, uint64_t id, Tracepoint *found) {
    g_autofree char *id_line = g_strdup_printf("\nID: %" G_GUINT64_FORMAT "\n", id);
    skip_preamble(&in);
    for (uint32_t systems = cursor_u32(&in); systems && !in.failed; systems--) {
        found->system = cursor_text(&in);
        for (uint32_t left = cursor_u32(&in); left && !in.failed; left--) {
            Cursor format = read_blob(&in);
            if (!cursor_starts_with(format, "name: "))
                continue;
            cursor_skip(&format, strlen("name: "));
            const uint8_t *end = memchr(format.at, '\n', cursor_left(&format));
            found->name = cursor_take(&format, end ? (uint64_t)(end - format.at) : 0);
            found->fields = format;
            if (cursor_starts_with(format, id_line))
                return true;
        }
    }
    return false;
}

char *tracepoint_name(Cursor tracing_data, uint64_t id) {
    Tracepoint found;
    if (!find(tracing_data, id, &found))
        return NULL;
    return g_strdup_printf("%.*s:%.*s", (int)cursor_left(&found.system), found.system.at,
                           (int)cursor_left(&found.name), found.name.at);
}

/* A field's line reads "field:pid_t next_pid;\toffset:56;\tsize:4;". */
TracepointField tracepoint_field(Cursor tracing_data, uint64_t id, const char *name) {
    TracepointField field = {0};
    Tracepoint found;
    if (!find(tracing_data, id, &found))
        return field;
    g_autofree char *text = cursor_dup(found.fields);
    g_autofree char *lead = g_strdup_printf(" %s;\toffset:", name);
    char *at = strstr(text, lead);
    if (at)
        field.offset = (uint32_t)g_ascii_strtoull(at + strlen(lead), &at, 10);
    if (at && g_str_has_prefix(at, ";\tsize:"))
        field.size = (uint32_t)g_ascii_strtoull(at + strlen(";\tsize:"), NULL, 10);
    return field;
}

bool tracepoint_read(Cursor raw, TracepointField field, uint64_t *value) {
    cursor_skip(&raw, field.offset);
    *value = field.size == 8 ? cursor_u64(&raw) : cursor_u32(&raw);
    return (field.size == 4 || field.size == 8) && !raw.failed;
}
