/* Prometheus's selectors: {service_name="api", "k8s.pod"=~'web-.*'}. */
#pragma once

#include "server/query/match.h"

#define KIND_KEY "__name__"

/* Appends the selector's matchers. Empty text has none. Unlike Prometheus, it takes dots and
 * hyphens in a key without quotes. */
bool selector_parse(const char *text, Matches *matches, GError **error);

/* Appends a matcher, whose key matches as `key_is_called` says. */
bool selector_add(Matches *matches, const char *key, const char *value, bool is_pattern,
                  bool negated, GError **error);

/* Whether a request's `name` stands for a stored key: it is the key, or its plain form. */
bool key_is_called(const char *key, const char *name);

/* The key with '_' for each byte that Prometheus allows only in quotes. The caller frees it. */
char *key_in_plain_form(const char *key);
