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

/* In a pattern, 9 matches any digit, and / matches any date separator. */
static bool starts_with_pattern(Text text, const char *pattern) {
    for (; *pattern; pattern++, text.at++) {
        if (text.at == text.end)
            return false;
        char c = *text.at;
        bool is_date_mark = c == '/' || c == '-' || c == '.';
        if (!(*pattern == '9'   ? g_ascii_isdigit(c)
              : *pattern == '/' ? is_date_mark
                                : c == *pattern))
            return false;
    }
    return true;
}

bool folded_is_dated(Text text) {
    text = text_trim(text);
    text_drop_prefix(&text, "[");
    if (starts_with_pattern(text, "9999/99/99") || starts_with_pattern(text, "99/99/9999"))
        return true;
    for (; text_size(text) && *text.at != ';'; text.at++)
        if (g_ascii_isdigit(*text.at) && starts_with_pattern(text, "99:99:99"))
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
