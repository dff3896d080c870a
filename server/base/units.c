#include "server/base/units.h"

#include <glib.h>

/* A positive number, and one of `suffixes` that picks its scale, or none for `bare_scale`. */
static bool parse_scaled(const char *text, const char *suffixes, const uint64_t *scales,
                         uint64_t bare_scale, uint64_t *result) {
    char *end = NULL;
    uint64_t number = g_ascii_isdigit(*text) ? g_ascii_strtoull(text, &end, 10) : 0;
    if (!number)
        return false;
    const char *suffix = *end && !end[1] ? strchr(suffixes, g_ascii_tolower(*end)) : NULL;
    uint64_t scale = suffix ? scales[suffix - suffixes] : (*end ? 0 : bare_scale);
    return scale && !__builtin_mul_overflow(number, scale, result) && *result <= INT64_MAX;
}

bool parse_size(const char *text, uint64_t *bytes) {
    static const uint64_t scales[] = {1ULL << 10, 1ULL << 20, 1ULL << 30, 1ULL << 40};
    return parse_scaled(text, "kmgt", scales, 1, bytes);
}

bool parse_age(const char *text, uint64_t *seconds) {
    static const uint64_t scales[] = {1, 60, 3600, 86400, 604800};
    g_autofree char *brief =
        g_strndup(text, strlen(text) - (g_str_has_suffix(text, "min") ? 2 : 0));
    /* Elsewhere M is months. */
    return !g_str_has_suffix(text, "M") && parse_scaled(brief, "smhdw", scales, 0, seconds) &&
           *seconds <= UINT32_MAX;
}
