#include "server/query/pattern.h"

#include "decoder/base/error.h"

enum {
    MAX_PATTERN_SIZE = 4096
};

struct Pattern {
    GRegex *regex;
    char *parameter;
};

/* No deadline can interrupt one match, and PCRE counts its steps afresh at each starting point. So
 * an expression that is tried all along a name gets fewer than one that is tried once. */
static char *with_step_limit(const char *text, MatchKind kind) {
    if (kind == MATCH_WHOLE)
        return g_strdup_printf("(*LIMIT_MATCH=2000000)^(?:%s\\E)$", text); /* ends any \Q */
    bool needs_one_try = g_str_has_prefix(text, ".*") && !strchr(text, '|');
    return g_strconcat(needs_one_try ? "(*LIMIT_MATCH=2000000)^" : "(*LIMIT_MATCH=100000)", text,
                       NULL);
}

Pattern *pattern_new(const char *parameter, const char *text, MatchKind kind, GError **error) {
    /* A leading "(*LIMIT_MATCH=...)" of the user's would override ours. */
    if (g_str_has_prefix(text, "(*") || strlen(text) > MAX_PATTERN_SIZE) {
        error_set(error, ERROR_BAD_PARAMETER,
                  "%s: a regular expression may not start with \"(*\" or pass %d bytes", parameter,
                  MAX_PATTERN_SIZE);
        return NULL;
    }
    g_autoptr(GError) fault = NULL;
    /* It must be sound by itself, or "a)|(b" would break out of the anchors. */
    g_autoptr(GRegex) alone = g_regex_new(text, 0, 0, &fault);
    g_autofree char *bounded = with_step_limit(text, kind);
    GRegex *regex = alone ? g_regex_new(bounded, 0, 0, &fault) : NULL;
    if (!regex) {
        error_set(error, ERROR_BAD_PARAMETER, "%s: %s", parameter, fault->message);
        return NULL;
    }
    return g_memdup2(&(Pattern){regex, g_strdup(parameter)}, sizeof(Pattern));
}

void pattern_free(Pattern *pattern) {
    g_regex_unref(pattern->regex);
    g_free(pattern->parameter);
    g_free(pattern);
}

bool pattern_match(const Pattern *pattern, const char *subject, bool *matches, GError **error) {
    g_autoptr(GError) fault = NULL;
    *matches = g_regex_match_full(pattern->regex, subject, -1, 0, 0, NULL, &fault);
    return !fault || fail(error, ERROR_TOO_COSTLY,
                          "%s: the regular expression is too costly to match against \"%.80s\"; "
                          "avoid nested repetition such as (a+)+",
                          pattern->parameter, subject);
}
