#include "server/export/export.h"

#include "decoder/base/error.h"

static const ExportFormat *const formats[] = {&folded_export};

const ExportFormat *export_format_named(const char *name, GError **error) {
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_str_equal(formats[i]->name, name))
            return formats[i];
        g_string_append_printf(choices, "%s%s", i ? ", " : "", formats[i]->name);
    }
    error_set(error, ERROR_BAD_PARAMETER, "format: \"%s\" is not one of %s", name, choices->str);
    return NULL;
}
