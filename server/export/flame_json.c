#include "server/export/flame_json.h"

#include "decoder/model/first_view.h"
#include "server/export/json_text.h"

enum {
    LAYOUT = 1 /* raise it with any change to what is written here */
};

static void append_flag(GString *out, const char *lead, bool flag) {
    g_string_append(g_string_append(out, lead), flag ? "true" : "false");
}

static void append_frame(GString *out, const Flame *flame, uint32_t index, bool is_root) {
    static const char *const kinds[] = {[CALL_USER] = "user",
                                        [CALL_KERNEL] = "kernel",
                                        [CALL_JIT] = "jit",
                                        [CALL_THREAD] = "thread"};
    const Names *names = &flame->tree->names;
    const Call *call = &flame->tree->calls.at[index];
    append_name(g_string_append(out, "{\"name\":"), names_text(names, call->name));
    append_name(g_string_append(out, ",\"module\":"), names_text(names, call->module));
    append_name(g_string_append(out, ",\"key\":"), call_key(flame->tree, index).text);
    append_name(g_string_append(out, ",\"kind\":"), is_root ? "root" : kinds[call->kind]);
    append_flag(out, ",\"inlined\":", call->inlined);
    append_flag(out, ",\"unnamed\":", call->unnamed);
    append_flag(out, ",\"matches\":", flame->call_matches && flame->call_matches[index]);
    if (call->line) {
        append_name(g_string_append(out, ",\"file\":"), names_text(names, call->file));
        append_number(g_string_append(out, ",\"line\":"), call->line);
    }
    if (call->recorded && call->recorded != call->name)
        append_name(g_string_append(out, ",\"recorded_name\":"), names_text(names, call->recorded));
    g_string_append_c(out, '}');
}

/* Lists the calls that the kept nodes use, and gives each call its index in that list. */
static void append_frames(GString *out, const Flame *flame, uint32_t *frame_of_call) {
    const CallTree *tree = flame->tree;
    memset(frame_of_call, 0xff, tree->calls.count * sizeof *frame_of_call);
    for (uint32_t i = 0, count = 0; i < flame->nodes.count; i++) {
        uint32_t index = tree->nodes.at[flame->nodes.at[i].node].call;
        if (frame_of_call[index] != NO_INDEX)
            continue;
        append_frame(g_string_append(out, count ? "," : ""), flame, index, i == ROOT);
        frame_of_call[index] = count++;
    }
}

typedef enum {
    PARENT,
    FRAME,
    SELF,
    TOTAL,
    SELF_SAMPLES,
    SAMPLES,
    MATCHED,
    BASE_SELF,
    BASE_TOTAL,
    FLAME_COLUMNS
} FlameColumn;

static void append_nodes(GString *out, const Flame *flame, const uint32_t *frame_of_call) {
    static const char *const names[FLAME_COLUMNS] = {"parent",  "frame",        "self",
                                                     "total",   "self_samples", "samples",
                                                     "matched", "base_self",    "base_total"};
    for (FlameColumn column = 0; column < FLAME_COLUMNS; column++) {
        if ((column == MATCHED && !flame->matched) ||
            (column > MATCHED && !flame->tree->base_coverage.profiles))
            continue;
        g_string_append_printf(out, "%s\"%s\":[", column ? "," : "", names[column]);
        for (uint32_t i = 0; i < flame->nodes.count; i++) {
            uint32_t index = flame->nodes.at[i].node;
            const Node *node = &flame->tree->nodes.at[index];
            const Branch *branch = &flame->branches[index];
            const uint64_t row[FLAME_COLUMNS] = {flame->nodes.at[i].parent,
                                                 frame_of_call[node->call],
                                                 node->self,
                                                 branch->total,
                                                 node->samples,
                                                 branch->total_samples,
                                                 flame->matched ? flame->matched[index] : 0,
                                                 node->base_self,
                                                 branch->base_total};
            if (i)
                g_string_append_c(out, ',');
            append_number(out, row[column]);
        }
        g_string_append_c(out, ']');
    }
}

GString *flame_to_json(const Flame *flame) {
    g_autofree uint32_t *frame_of_call = g_new(uint32_t, flame->tree->calls.count);
    json_t *head = coverage_to_json(&flame->tree->coverage);
    json_object_set_new(head, "zoomed", json_integer(flame->zoomed));
    if (flame->tree->base_coverage.profiles)
        json_object_set_new(head, "base", coverage_to_json(&flame->tree->base_coverage));
    if (flame->matched)
        json_object_set_new(head, "matches", json_integer(flame->matching_functions));
    GString *out = g_string_new("{");
    append_json(out, head, JSON_COMPACT | JSON_EMBED);
    append_frames(g_string_append(out, ",\"frames\":["), flame, frame_of_call);
    g_string_append(out, "],\"nodes\":{");
    append_nodes(out, flame, frame_of_call);
    return g_string_append(out, "}}\n");
}

GBytes *flame_pack(const Flame *flame) {
    g_autoptr(GString) text = flame_to_json(flame);
    return first_view_pack(LAYOUT, text->str, text->len);
}

GString *flame_unpack_json(GBytes *packed) {
    return first_view_unpack(packed, LAYOUT);
}
