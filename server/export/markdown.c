#include "server/export/markdown.h"

enum {
    LONGEST_NAME = 120,
    REPLACEMENT_CHARACTER = 0xfffd
};

/* In a code span only the fence and, in a table, the bar mean anything. */
static void append_span(GString *out, const char *text, bool in_table) {
    g_autofree char *clean = text_clean(text, strlen(text));
    g_string_append_c(out, '`');
    const char *at = clean;
    for (int shown = 0; *at && shown < LONGEST_NAME; at = g_utf8_next_char(at), shown++) {
        gunichar each = *at == '`' ? '\'' : g_utf8_get_char(at);
        /* Renderers disagree on whether a backslash of the name's own cancels the bar's. */
        if (in_table && each == '|')
            g_string_append(out, at > clean && at[-1] == '\\' ? " \\" : "\\");
        g_string_append_unichar(out, g_unichar_isprint(each) ? each : REPLACEMENT_CHARACTER);
    }
    g_string_append(out, *at ? "…`" : "`");
}

void markdown_code(GString *out, const char *text) {
    append_span(out, text, false);
}

void markdown_cell_code(GString *out, const char *text) {
    append_span(out, text, true);
}

void markdown_link(GString *out, const char *words, const char *url) {
    g_string_append_printf(out, "[%s](", words);
    g_string_append_uri_escaped(out, url, ":/?&=%[]", FALSE);
    g_string_append_c(out, ')');
}
