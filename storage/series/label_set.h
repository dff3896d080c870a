/* A series' labels as one string: "KEY=VALUE\n" for each, in the order of the keys. A key holds no
 * '=' and a value no line break, and a label with an empty value is absent. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SERVICE_LABEL "service"

/* `labels` maps strings to strings. The caller frees the result. */
char *label_set_text(GHashTable *labels);

/* Neither part ends in a NUL. */
typedef struct {
    const char *key, *value;
    size_t key_size, value_size;
} LabelText;

/* Reads the next label, and moves `*labels` past it. False at the end. */
bool label_set_next(const char **labels, LabelText *label);

/* "" if it has no such label. The caller frees the result. */
char *label_set_value(const char *labels, const char *key);
