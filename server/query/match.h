/* A condition on a label or a tag: KEY=VALUE, KEY!=VALUE, KEY=~REGEX or KEY!~REGEX. */
#pragma once

#include "decoder/base/vec.h"
#include "server/query/pattern.h"

enum {
    MAX_MATCHES = 32
};

typedef struct {
    char *key, *value;
    Pattern *pattern; /* of `value`, if that is an expression; else NULL */
    bool negated;
    /* For tags: whether a stored key goes by the name `key`. NULL takes only that name itself. */
    bool (*key_is_called)(const char *stored, const char *key);
} Match;

static inline bool match_has_key(const Match *match, const char *stored) {
    return match->key_is_called ? match->key_is_called(stored, match->key)
                                : g_str_equal(stored, match->key);
}

/* A zeroed list is empty. */
typedef Vec(Match) Matches;

/* Parses `text` and appends it. The key is whatever comes before the first operator. Errors name
 * `parameter`. */
bool matches_add(Matches *matches, const char *parameter, const char *text, GError **error);
void matches_clear(Matches *matches);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matches, matches_clear)

/* Whether the operator of `text` is =~ or !~. */
bool match_has_pattern(const char *text);

/* Fails with the message for a `text` that is no match. */
bool match_refuse(const char *parameter, const char *text, GError **error);
