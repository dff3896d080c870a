/* Users' regular expressions, with a bound on what one match may cost. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Pattern Pattern;

typedef enum {
    MATCH_ANYWHERE,
    MATCH_WHOLE,
} MatchKind;

/* `parameter` is named in its errors. */
Pattern *pattern_new(const char *parameter, const char *text, MatchKind kind, GError **error);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

/* Fails if the match is too costly, so that it is never taken for "no". */
bool pattern_match(const Pattern *pattern, const char *subject, bool *matches, GError **error);
