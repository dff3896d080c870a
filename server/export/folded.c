/* One line a stack: "comm;root;...;leaf VALUE". */
#include <inttypes.h>

#include "server/export/export.h"
#include "server/query/call_tree.h"

typedef struct {
    CallTree *tree;
    ExportOptions options;
} Folded;

static void *prepare(Selection *selection, const Query *query, ExportOptions options,
                     GError **error) {
    Folded folded = {call_tree_build(selection, query, (TreeShape){BY_NAME, true}, error), options};
    return folded.tree ? g_memdup2(&folded, sizeof folded) : NULL;
}

static void append_frame(GString *line, const char *name, size_t size) {
    g_string_append_c(line, ';');
    g_string_append_len(line, name, (gssize)size);
    for (char *at = line->str + line->len - size; (at = strchr(at, ';'));)
        *at = ':';
}

static void write_lines(const void *prepared, FILE *out) {
    const Folded *folded = prepared;
    const CallTree *tree = folded->tree;
    g_autofree Branch *branches = call_tree_branches(tree);
    g_autoptr(GString) line = g_string_new(NULL);
    for (Tour tour = {0}; tour_next(&tour, tree, branches) && !ferror_unlocked(out);) {
        const Node *node = &tree->nodes.at[tour.node];
        Name name = tree->calls.at[node->call].name;
        size_t size = names_size(&tree->names, name);
        if (tour.leaving) {
            g_string_truncate(line, line->len - size - 1);
            continue;
        }
        append_frame(line, names_text(&tree->names, name), size);
        uint64_t value = folded->options.count_samples ? node->samples : node->self;
        if (value) {
            fwrite_unlocked(line->str + 1, 1, line->len - 1, out);
            fprintf(out, " %" PRIu64 "\n", value);
        }
    }
}

static void free_folded(void *prepared) {
    call_tree_free(((Folded *)prepared)->tree);
    g_free(prepared);
}

const ExportFormat folded_export = {
    "folded", "text/plain; charset=utf-8", "folded", prepare, write_lines, free_folded};
