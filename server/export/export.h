/* The output formats. An export has two steps, so that everything that can fail is over before the
 * first byte is sent. */
#pragma once

#include <stdio.h>

#include "server/query/query.h"

typedef struct {
    bool count_samples; /* write counts where a format has room for only one value */
} ExportOptions;

typedef struct {
    const char *name, *media_type, *extension;
    void *(*prepare)(Selection *selection, const Query *query, ExportOptions options,
                     GError **error);
    /* Gives up early once `out` has failed. */
    void (*write)(const void *prepared, FILE *out);
    GDestroyNotify free;
} ExportFormat;

extern const ExportFormat folded_export;

/* NULL, with the choices, if there is no such format. */
const ExportFormat *export_format_named(const char *name, GError **error);
