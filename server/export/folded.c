/* One line a stack: "comm;root;...;leaf VALUE". */
#include <inttypes.h>

#include "server/export/format.h"

static void append_frame(GString *line, const char *name, size_t size) {
    g_string_append_c(line, ';');
    g_string_append_len(line, name, (gssize)size);
    for (char *at = line->str + line->len - size; (at = strchr(at, ';'));)
        *at = ':';
}

/* Such a line keeps its leading ";", an empty frame that readers drop. */
static bool reads_as_comment(const char *stack) {
    return g_str_has_prefix(stack, "# ") || (*stack == '#' && !strchr(stack, ';')) ||
           g_str_has_prefix(stack, "WARNING: ");
}

static bool write_lines(const Export *export, FILE *out, G_GNUC_UNUSED GError **error) {
    const CallTree *tree = export->tree;
    g_autofree Branch *branches = call_tree_branches(tree);
    g_autoptr(GString) line = g_string_new(NULL);
    for (TreeWalk walk = {0}; tree_walk_next(&walk, tree, branches) && !ferror_unlocked(out);) {
        const Node *node = &tree->nodes.at[walk.node];
        Name name = tree->calls.at[node->call].name;
        size_t size = names_size(&tree->names, name);
        if (walk.leaving) {
            g_string_truncate(line, line->len - size - 1);
            continue;
        }
        append_frame(line, names_text(&tree->names, name), size);
        if (export_value(export, node)) {
            size_t start = reads_as_comment(line->str + 1) ? 0 : 1;
            fwrite_unlocked(line->str + start, 1, line->len - start, out);
            fprintf(out, " %" PRIu64 "\n", export_value(export, node));
        }
    }
    return true;
}

const ExportFormat folded_export = {"folded",
                                    "text/plain; charset=utf-8",
                                    "folded",
                                    {.key = BY_NAME, .by_thread = true},
                                    .write = write_lines};
