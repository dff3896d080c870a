#include "decoder/formats/text/folded_line.h"

bool folded_has_fraction(Text line) {
    Text count = text_take_last_word(&line);
    if (!folded_separators(line) || !g_ascii_isdigit(count.end[-1]) || *count.at == '-')
        return false;
    bool has_mark = false;
    for (const char *at = count.at; at < count.end; at++) {
        bool is_sign = (*at == '+' || *at == '-') && at > count.at && (at[-1] | ' ') == 'e';
        if (!g_ascii_isdigit(*at) && !is_sign && *at != '.' && *at != ',' && (*at | ' ') != 'e')
            return false;
        has_mark |= is_sign || *at == '.' || *at == ',';
    }
    return has_mark;
}

bool folded_is_sentence(Text stack) {
    if (text_ends(stack, ":") || text_ends(stack, ",") || text_ends(stack, "="))
        return !text_find(stack, ";");
    for (const char *at = stack.at; at < stack.end; at++)
        if (!g_ascii_isalnum(*at) && !strchr(" ,.:;-'", *at))
            return false;
    return text_find(stack, " ") && !text_find(stack, "::") &&
           (!text_find(stack, ";") || text_find(stack, "; "));
}

/* In a shape, 9 stands for any digit, and / for any mark inside a date. */
static bool starts_with_shape(Text text, const char *shape) {
    for (; *shape; shape++, text.at++) {
        if (text.at == text.end)
            return false;
        char c = *text.at;
        bool is_date_mark = c == '/' || c == '-' || c == '.';
        if (!(*shape == '9' ? g_ascii_isdigit(c) : *shape == '/' ? is_date_mark : c == *shape))
            return false;
    }
    return true;
}

bool folded_is_dated(Text text) {
    text = text_trim(text);
    text_drop_prefix(&text, "[");
    if (starts_with_shape(text, "9999/99/99") || starts_with_shape(text, "99/99/9999"))
        return true;
    for (; text_size(text) && *text.at != ';'; text.at++)
        if (g_ascii_isdigit(*text.at) && starts_with_shape(text, "99:99:99"))
            return true;
    return false;
}

size_t folded_separators(Text stack) {
    size_t all = 0, outside = 0;
    int64_t depth = 0;
    bool quoted = false;
    for (const char *at = stack.at; at < stack.end; at++) {
        if (*at == ';' && (at + 1 == stack.end ? all > 0 : at[1] != ' ')) {
            all++;
            outside += !depth && !quoted;
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (*at == '(' || *at == '[' || *at == '{') {
            depth++;
        } else if (*at == ')' || *at == ']' || *at == '}') {
            depth -= depth > 0;
        }
    }
    return depth || quoted ? all : outside; /* a thread's name may be cut inside a bracket */
}
