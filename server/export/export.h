/* The output formats. An export has two steps, so that whatever is wrong with a query is known
 * before the first byte is sent. */
#pragma once

#include <stdio.h>

#include "server/query/call_tree.h"

typedef struct {
    bool count_samples; /* write counts where a format has room for only one value */
    const char *title;  /* may be NULL */
} ExportOptions;

/* What a format works from. With `needs_samples`, its selection and query must outlive it. */
typedef struct Export {
    const struct ExportFormat *format;
    Selection *selection;
    const Query *query;
    bool count_samples;
    char *title;

    CallTree *tree; /* one of these three, as the format prepared it */
    struct Top *top;
    struct Flame *flame;
} Export;

typedef struct ExportFormat {
    const char *name, *media_type, *extension;
    TreeShape shape; /* of the tree that it is given, unless it has its own `prepare` */
    bool (*prepare)(Export *export, GError **error);
    /* Gives up early once `out` has failed. False for a failure of its own. */
    bool (*write)(const Export *export, FILE *out, GError **error);
    bool needs_samples; /* single ones, where there are any */
    bool is_binary;
} ExportFormat;

extern const ExportFormat folded_export, pprof_export, speedscope_export, perf_script_export,
    svg_export, top_text_export, top_csv_export;

/* NULL, with the choices, if there is no such format. */
const ExportFormat *export_format_named(const char *name, GError **error);

Export *export_prepare(const ExportFormat *format, Selection *selection, const Query *query,
                       ExportOptions options, GError **error);
void export_free(Export *export);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Export, export_free)

/* What a format with one value writes for the stacks that end at a node. */
static inline uint64_t export_value(const Export *export, const Node *node) {
    return export->count_samples ? node->samples : node->self;
}
