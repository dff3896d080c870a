/* Untrusted text is sanitised once, on input, so that every writer can trust it. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    TEXT_MAX_SIZE = 4096
};

/* Valid UTF-8 of at most TEXT_MAX_SIZE bytes, without control characters. */
bool text_is_clean(const char *text, size_t size);

/* A clean copy: bad bytes become U+FFFD, control characters spaces, and the excess an ellipsis. */
char *text_clean(const char *text, size_t size);

/* A clean JSON string, or JSON null for NULL. */
json_t *text_to_json(const char *text);

/* JSON integers are signed, so this saturates at INT64_MAX. */
static inline json_t *count_to_json(uint64_t count) {
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

/* What follows the last slash. */
const char *path_base_name(const char *path);

/* Whether a name of any bytes matches a shell pattern. GLib's patterns abort on bad UTF-8. */
bool name_matches(const char *pattern, const char *name);
