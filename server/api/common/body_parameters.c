#include "server/api/common/body_parameters.h"

#include "decoder/base/error.h"
#include "decoder/base/hash.h"
#include "decoder/formats/formats.h"
#include "server/base/label_rules.h"

bool read_format_options(Request *request, const char **format, GivenEvent *event, GError **error) {
    const char *name = NULL, *unit = NULL;
    if (!request_text(request, "_format", format, error) ||
        !request_text(request, "_event", &name, error) ||
        !request_text(request, "_unit", &unit, error) ||
        !given_event_parse(name, unit, "_event", "_unit", event, error))
        return false;
    if (!*format || format_named(*format))
        return true;
    g_autofree char *known = format_list();
    return fail(error, ERROR_BAD_PARAMETER, "_format: \"%s\" is not one of %s", *format, known);
}

static bool add_label(GHashTable *labels, const char *key, const char *value, GError **error) {
    if (!check_label(key, value, error))
        return false;
    if (!g_hash_table_insert(labels, g_strdup(key), g_strdup(value)))
        return fail(error, ERROR_BAD_PARAMETER, "%s: a label has one value; give it only once",
                    key);
    return g_hash_table_size(labels) <= MAX_LABELS ||
           fail(error, ERROR_BAD_PARAMETER, "%s: a profile has at most %d labels", key, MAX_LABELS);
}

GHashTable *read_labels(const Request *request, const char *options, GError **error) {
    g_autoptr(GHashTable) labels = g_hash_table_new_full(hash_string, g_str_equal, g_free, g_free);
    for (uint32_t i = 0; i < request->parameters.count; i++) {
        const Parameter *parameter = &request->parameters.at[i];
        if (parameter->used)
            continue;
        if (parameter->key[0] == '_') {
            error_set(error, ERROR_BAD_PARAMETER, "%s: there is no such option; there are %s",
                      parameter->key, options);
            return NULL;
        }
        if (!add_label(labels, parameter->key, parameter->value, error))
            return NULL;
    }
    return g_steal_pointer(&labels);
}
