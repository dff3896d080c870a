#include "storage/series/label_set.h"

#include <string.h>

char *label_set_text(GHashTable *labels) {
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(labels), (GCompareFunc)strcmp);
    GString *text = g_string_new(NULL);
    for (const GList *key = keys; key; key = key->next) {
        const char *value = g_hash_table_lookup(labels, key->data);
        if (*value)
            g_string_append_printf(text, "%s=%s\n", (const char *)key->data, value);
    }
    return g_string_free(text, FALSE);
}

bool label_set_next(const char **labels, LabelText *label) {
    const char *equals = strchr(*labels, '='), *end = equals ? strchr(equals, '\n') : NULL;
    if (!end)
        return false;
    *label =
        (LabelText){*labels, equals + 1, (size_t)(equals - *labels), (size_t)(end - equals - 1)};
    *labels = end + 1;
    return true;
}

char *label_set_value(const char *labels, const char *key) {
    for (LabelText label; label_set_next(&labels, &label);)
        if (label.key_size == strlen(key) && memcmp(label.key, key, label.key_size) == 0)
            return g_strndup(label.value, label.value_size);
    return g_strdup("");
}
