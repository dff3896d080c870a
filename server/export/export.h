/* The output formats. An export has two steps, so that whatever is wrong with a query is known
 * before the first byte is sent. */
#pragma once

#include "server/export/format.h"

typedef struct {
    bool count_samples; /* write counts where a format has room for only one value */
    const char *title;  /* may be NULL */
} ExportOptions;

/* NULL, with the choices, if there is no such format. */
const ExportFormat *export_format_named(const char *name, GError **error);

Export *export_prepare(const ExportFormat *format, Selection *selection, const Query *query,
                       ExportOptions options, GError **error);
void export_free(Export *export);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Export, export_free)
