#include "server/export/label.h"

#include <glib.h>
#include <stdbool.h>

static int cells_of(const char *character) {
    return g_unichar_iswide(g_utf8_get_char(character)) ? 2 : 1;
}

long label_width(const char *text) {
    long width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += cells_of(text);
    return width;
}

char *label_cut(const char *text, long room) {
    if (label_width(text) <= room)
        return g_strdup(text);
    const char *end = text;
    while ((room -= cells_of(end)) > 0)
        end = g_utf8_next_char(end);
    return g_strdup_printf("%.*s…", (int)(end - text), text);
}

static void drop_template_arguments(char *name) {
    char *to = name;
    unsigned depth = 0;
    for (const char *at = name; *at; at++) {
        bool follows_name = to > name && (g_ascii_isalnum(to[-1]) || to[-1] == '_') &&
                            !(to - name >= 8 && memcmp(to - 8, "operator", 8) == 0);
        if (*at == '<' && (depth || follows_name))
            depth++;
        else if (depth)
            depth -= *at == '>';
        else
            *to++ = *at;
    }
    *to = '\0';
}

/* As in "f.cold", "f.part.0" and "libc.so.6". */
static bool is_suffix(const char *text) {
    static const char *const suffixes[] = {"cold", "part.", "isra.", "constprop.", "llvm.", "so."};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_prefix(text, suffixes[i]))
            return true;
    return g_ascii_isdigit(*text);
}

/* What follows the first "::", "/" or ".", or NULL. A blank or a bracket ends the search, as a path
 * or parameters come next, unless the scope itself is in parentheses. */
static const char *after_scope(const char *name) {
    const char *at = *name == '(' ? name + strcspn(name, ")") : name;
    for (; *at && at[1] && !strchr(" ([", *at); at++) {
        if (at[0] == ':' && at[1] == ':' && at[2])
            return at + 2;
        if (*at == '/' || (*at == '.' && !is_suffix(at + 1)))
            return at + 1;
    }
    return NULL;
}

char *label_for_function(const char *name, long room) {
    g_autofree char *copy = g_strdup(name);
    if (label_width(copy) > room)
        drop_template_arguments(copy);
    const char *label = copy;
    long width = label_width(label);
    for (const char *inner; width > room && (inner = after_scope(label));)
        for (; label < inner; label = g_utf8_next_char(label))
            width -= cells_of(label);
    return label_cut(label, room);
}
