/* speedscope's JSON: a "sampled" profile for each thread name, with one entry for each stack.
 * The members called "stackyard", which speedscope ignores, hold what an upload of the file needs
 * besides: the event, its unit, and the number of samples in each entry. */
#include <inttypes.h>

#include "server/export/format.h"

static void write_json(json_t *value, FILE *out) {
    json_dumpf(value, out, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

static const char *unit_of(const Export *export) {
    static const char *const known[] = {"nanoseconds", "microseconds", "milliseconds",
                                        "seconds",     "bytes",        NULL};
    const char *unit = export->tree->coverage.unit;
    return !export->count_samples && unit && g_strv_contains(known, unit) ? unit : "none";
}

static bool is_thread(const CallTree *tree, uint32_t node) {
    return tree->calls.at[tree->nodes.at[node].call].kind == CALL_THREAD;
}

/* Visits what lies under `base`, but for other threads. */
static bool walk_under(TreeWalk *walk, uint32_t base, const CallTree *tree,
                       const Branch *branches) {
    while (tree_walk_next(walk, tree, branches) && walk->node != base) {
        if (!is_thread(tree, walk->node))
            return true;
        walk->leaving = true;
    }
    return false;
}

static void write_stacks(const Export *export, const Branch *branches, uint32_t base, FILE *out) {
    const CallTree *tree = export->tree;
    g_autoptr(GString) path = g_string_new(NULL);
    const char *separator = "";
    for (TreeWalk walk = {.node = base};
         walk_under(&walk, base, tree, branches) && !ferror_unlocked(out);) {
        const Node *node = &tree->nodes.at[walk.node];
        if (walk.leaving) {
            g_string_truncate(path,
                              (size_t)((char *)memrchr(path->str, ',', path->len) - path->str));
            continue;
        }
        g_string_append_printf(path, ",%u", node->call);
        if (export_value(export, node)) {
            fprintf(out, "%s[%s]", separator, path->str + 1);
            separator = ",";
        }
    }
}

/* Writes each stack's value, or else its number of samples, and gives the sum of the values. */
static uint64_t write_numbers(const Export *export, const Branch *branches, uint32_t base,
                              bool of_samples, FILE *out) {
    uint64_t sum = 0;
    for (TreeWalk walk = {.node = base}; walk_under(&walk, base, export->tree, branches);) {
        const Node *node = &export->tree->nodes.at[walk.node];
        uint64_t value = walk.leaving ? 0 : export_value(export, node);
        if (value)
            fprintf(out, "%s%" PRIu64, sum ? "," : "", of_samples ? node->samples : value);
        sum += value;
    }
    return sum;
}

static void write_profile(const Export *export, const Branch *branches, uint32_t base, FILE *out) {
    fputs("{\"type\":\"sampled\",\"name\":", out);
    write_json(json_string(base == ROOT ? export->title : call_tree_name(export->tree, base)), out);
    fprintf(out, ",\"unit\":\"%s\",\"samples\":[", unit_of(export));
    write_stacks(export, branches, base, out);
    fputs("],\"weights\":[", out);
    uint64_t total = write_numbers(export, branches, base, false, out);
    fprintf(out, "],\"startValue\":0,\"endValue\":%" PRIu64, total);
    fprintf(out, ",\"stackyard\":{\"thread\":%s,\"counts\":[", base == ROOT ? "false" : "true");
    write_numbers(export, branches, base, true, out);
    fputs("]}}", out);
}

static void write_profiles(const Export *export, FILE *out) {
    const CallTree *tree = export->tree;
    g_autofree Branch *branches = call_tree_branches(tree);
    unsigned count = 0, heaviest = 0;
    uint64_t most = 0;
    bool has_threadless = false;
    for (uint32_t child = branches[ROOT].first_child; child; child = branches[child].next_sibling) {
        has_threadless |= !is_thread(tree, child);
        if (!is_thread(tree, child))
            continue;
        fputs(count ? "," : "", out);
        write_profile(export, branches, child, out);
        heaviest = branches[child].total > most ? count : heaviest;
        most = MAX(most, branches[child].total);
        count++;
    }
    if (has_threadless || !count) {
        fputs(count ? "," : "", out);
        write_profile(export, branches, ROOT, out);
    }
    fprintf(out, "],\"activeProfileIndex\":%u", heaviest);
}

static bool write_document(const Export *export, FILE *out, G_GNUC_UNUSED GError **error) {
    const CallTree *tree = export->tree;
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
          "\"exporter\":\"stackyard@" STACKYARD_VERSION "\",\"name\":",
          out);
    write_json(json_string(export->title), out);
    fputs(",\"stackyard\":", out);
    write_json(json_pack("{ss* ss*}", "event",
                         export->count_samples ? "samples" : tree->coverage.event, "unit",
                         export->count_samples ? "count" : tree->coverage.unit),
               out);
    fputs(",\"shared\":{\"frames\":[", out);
    for (uint32_t i = 0; i < tree->calls.count; i++) {
        const Call *call = &tree->calls.at[i];
        fputs(i ? "," : "", out);
        write_json(json_pack("{ss ss*}", "name", names_text(&tree->names, call->name), "file",
                             call->module ? names_text(&tree->names, call->module) : NULL),
                   out);
    }
    fputs("]},\"profiles\":[", out);
    write_profiles(export, out);
    fputs("}\n", out);
    return true;
}

const ExportFormat speedscope_export = {"speedscope",
                                        "application/json",
                                        "speedscope.json",
                                        {.key = BY_FUNCTION, .by_thread = true},
                                        .write = write_document};
