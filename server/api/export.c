#include "server/export/export.h"

#include "decoder/base/error.h"
#include "server/api/selection.h"

bool api_export(Request *request, GError **error) {
    const char *name = "folded", *value = "weight";
    if (!request_text(request, "format", &name, error) ||
        !request_text(request, "value", &value, error))
        return false;
    ExportOptions options = {.count_samples = g_str_equal(value, "samples")};
    if (!options.count_samples && !g_str_equal(value, "weight"))
        return fail(error, ERROR_BAD_PARAMETER, "value: \"%s\" is neither weight nor samples",
                    value);
    const ExportFormat *format = export_format_named(name, error);
    g_autoptr(Selected) selected = format ? select_for_query(request, error) : NULL;
    void *prepared =
        selected ? format->prepare(&selected->selection, &selected->query, options, error) : NULL;
    if (!prepared || !reply_stream(request, format->media_type,
                                   (Producer){format->write, prepared, format->free}, error))
        return false;
    g_autofree char *file_name = g_strconcat("profile.", format->extension, NULL);
    reply_as_download(request, "inline", file_name);
    return true;
}
