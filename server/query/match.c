#include "server/query/match.h"

#include "decoder/base/error.h"

/* The end of the text if it has none. */
static const char *operator_of(const char *text) {
    while (*text && *text != '=' && !(*text == '!' && (text[1] == '=' || text[1] == '~')))
        text++;
    return text;
}

bool match_has_pattern(const char *text) {
    const char *sign = operator_of(text);
    return *sign && sign[1] == '~';
}

bool match_refuse(const char *parameter, const char *text, GError **error) {
    return fail(error, ERROR_BAD_PARAMETER,
                "%s: \"%s\" is not KEY=VALUE, KEY!=VALUE, KEY=~REGEX or KEY!~REGEX", parameter,
                text);
}

bool matches_add(Matches *matches, const char *parameter, const char *text, GError **error) {
    const char *sign = operator_of(text), *key_end = sign;
    while (key_end > text && key_end[-1] == ' ')
        key_end--;
    if (!*sign || key_end == text)
        return match_refuse(parameter, text, error);
    if (matches->count == MAX_MATCHES)
        return fail(error, ERROR_BAD_PARAMETER, "%s: give it at most %d times", parameter,
                    MAX_MATCHES);
    bool by_pattern = match_has_pattern(text), negated = *sign == '!';
    g_autofree char *value = g_strdup(sign + (by_pattern || negated ? 2 : 1));
    /* A value may start with a space, which `key= value` still selects. */
    if (key_end != sign)
        g_strstrip(value);
    Pattern *pattern = by_pattern ? pattern_new(parameter, value, MATCH_WHOLE, error) : NULL;
    if (by_pattern && !pattern)
        return false;
    vec_push(matches, (Match){g_strndup(text, (size_t)(key_end - text)), g_steal_pointer(&value),
                              pattern, negated});
    return true;
}

void matches_clear(Matches *matches) {
    for (uint32_t i = 0; i < matches->count; i++) {
        g_free(matches->at[i].key);
        g_free(matches->at[i].value);
        g_clear_pointer(&matches->at[i].pattern, pattern_free);
    }
    vec_clear(matches);
}
