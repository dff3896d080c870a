#include "server/export/export.h"

#include "decoder/base/error.h"
#include "server/api/api.h"
#include "server/api/common/selection.h"
#include "server/base/log.h"
#include "storage/catalog/summary.h"

/* It outlives the handler, and perhaps the request's strings. */
typedef struct {
    Limiter *slot;
    Selected *selected;
    Export *export;
} Download;

static void download_free(gpointer data) {
    Download *download = data;
    g_clear_pointer(&download->export, export_free);
    g_clear_pointer(&download->selected, selected_free);
    g_clear_pointer(&download->slot, limiter_release);
    g_free(download);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Download, download_free)

static bool write_download(const void *data, FILE *out) {
    const Export *export = ((const Download *)data)->export;
    g_autoptr(GError) error = NULL;
    if (!export->format->write(export, out, &error))
        log_line("an export broke off: %s", error->message);
    return !error;
}

static char *title_of_series(const SeriesList *list) {
    for (uint32_t i = 1; i < list->count; i++)
        if (!g_str_equal(list->at[i].service, list->at[0].service))
            return g_strdup("Several services");
    return g_strdup(list->count ? list->at[0].service : "No series");
}

static char *title_of(const Selected *selected) {
    if (selected->series)
        return title_of_series(&selected->series->matching);
    if (selected->refs.count != 1)
        return g_strdup_printf("%u profiles", selected->refs.count);
    g_auto(ProfileSummary) profile = {0};
    snapshot_summary(selected->snapshot, selected->refs.at[0], &profile, NULL);
    return g_strdup(profile.name);
}

bool api_export(Request *request, GError **error) {
    const char *name = "folded", *value = "weight";
    bool with_ids = false;
    if (!request_text(request, "format", &name, error) ||
        !request_flag(request, "ids", &with_ids, error) ||
        !request_text(request, "value", &value, error))
        return false;
    ExportOptions options = {.count_samples = g_str_equal(value, "samples")};
    if (!options.count_samples && !g_str_equal(value, "weight"))
        return fail(error, ERROR_BAD_PARAMETER, "value: \"%s\" is neither weight nor samples",
                    value);
    const ExportFormat *format = export_format_named(name, error);
    g_autoptr(Download) download = g_new0(Download, 1);
    download->slot = format ? limiter_acquire(&request->app->exports, error) : NULL;
    Selected *selected = download->selected =
        download->slot ? select_for_query(request, error) : NULL;
    if (!selected)
        return false;
    if (selected->series && format->needs_samples)
        return fail(
            error, ERROR_BAD_PARAMETER,
            "format: %s lists single samples, which series do not keep; try pprof or folded", name);
    if (format->shape.by_tags)
        selected_keep_tags(selected, with_ids);
    g_autofree char *title = title_of(selected);
    options.title = title;
    download->export =
        export_prepare(format, selected->input, &selected->asked.query, options, error);
    if (!download->export)
        return false;
    selected_begin_streaming(selected);
    if (!format->needs_samples) /* do not keep a snapshot open for a slow client */
        g_clear_pointer(&download->selected, selected_free);
    if (!reply_stream(request, format->media_type,
                      (Producer){write_download, g_steal_pointer(&download), download_free}, error))
        return false;
    g_autofree char *file_name = g_strconcat("profile.", format->extension, NULL);
    reply_as_download(request, "inline", file_name);
    return true;
}
