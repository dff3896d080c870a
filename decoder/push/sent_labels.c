#include "decoder/push/sent_labels.h"

#include "decoder/model/label_limits.h"

#define SERVICE "service"
#define OTHER_SERVICE "exported_service"

static char *repaired_key(Text key) {
    if (text_is(key, "service_name") || text_is(key, "service.name"))
        return g_strdup(SERVICE);
    if (text_is(key, SERVICE))
        return g_strdup(OTHER_SERVICE);
    GString *repaired = g_string_new(g_ascii_isalpha(*key.at) ? "" : "label_");
    for (const char *at = key.at; at < key.end && repaired->len < MAX_LABEL_KEY; at++)
        g_string_append_c(repaired, *at && strchr(LABEL_KEY_CHARACTERS, *at) ? *at : '_');
    return g_string_free(repaired, FALSE);
}

void sent_labels_add(json_t *labels, Text key, Text value) {
    if (!text_size(key) || !text_size(value) || text_starts(key, "__"))
        return;
    g_autofree char *name = repaired_key(key);
    g_autofree char *text = text_clean(value.at, text_size(value));
    const char *end = NULL;
    g_utf8_validate_len(text, MIN(strlen(text), MAX_LABEL_TEXT), &end);
    json_object_set_new(labels, name, json_stringn(text, (size_t)(end - text)));
}

void sent_labels_finish(json_t *labels, Text fallback) {
    if (!json_object_get(labels, SERVICE))
        sent_labels_add(labels, text_of("service_name"), fallback);
    if (json_object_get(labels, SERVICE) || !json_object_get(labels, OTHER_SERVICE))
        return;
    json_object_set(labels, SERVICE, json_object_get(labels, OTHER_SERVICE));
    json_object_del(labels, OTHER_SERVICE);
}
