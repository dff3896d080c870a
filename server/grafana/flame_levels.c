#include "server/grafana/flame_levels.h"

#include "decoder/base/protobuf.h"
#include "decoder/base/varint.h"

typedef struct {
    uint32_t depth;
    const char *name;
    uint64_t left, total, self;
    uint64_t filled; /* by its self and its children so far */
} Bar;

typedef Vec(Bar) Bars;

static void add_child(Bars *bars, uint32_t parent, const char *name, uint64_t total,
                      uint64_t self) {
    Bar *above = &bars->at[parent];
    Bar bar = {above->depth + 1, name, above->left + above->filled, total, self, self};
    above->filled += total;
    vec_push(bars, bar);
}

static int by_place(const void *left, const void *right) {
    const Bar *a = left, *b = right;
    return a->depth != b->depth ? ORDER(a->depth, b->depth) : ORDER(a->left, b->left);
}

static void lay_out(Bars *bars, const Flame *flame) {
    const Node *nodes = flame->tree->nodes.at;
    vec_push(bars,
             (Bar){0, "total", 0, flame->branches[ROOT].total, nodes[ROOT].self, nodes[ROOT].self});
    for (uint32_t i = 1; i < flame->nodes.count; i++) {
        uint32_t node = flame->nodes.at[i].node;
        add_child(bars, flame->nodes.at[i].parent, call_tree_name(flame->tree, node),
                  flame->branches[node].total, nodes[node].self);
    }
    for (uint32_t i = 0; i < flame->nodes.count; i++) {
        uint64_t pruned = bars->at[i].total - bars->at[i].filled;
        if (pruned)
            add_child(bars, i, "other", pruned, pruned);
    }
    vec_sort(bars, by_place);
}

void flame_put_levels(GString *out, unsigned field, const Flame *flame) {
    /* Without the field, Grafana shows that there is no data. */
    if (!flame->branches[ROOT].total)
        return;
    Bars bars = {0};
    lay_out(&bars, flame);
    Names names; /* without their first, the empty one, so that the root's name has the index 0 */
    names_init(&names);
    g_autoptr(GString) graph = g_string_new(NULL);
    g_autoptr(GString) level = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    uint64_t edge = 0, max_self = 0;
    for (uint32_t i = 0; i < bars.count; i++) {
        const Bar *bar = &bars.at[i];
        /* Grafana finds a bar's parent by their edges, which one without width would confuse. */
        if (bar->total) {
            varint_append(values, bar->left - edge);
            varint_append(values, bar->total);
            varint_append(values, bar->self);
            varint_append(values,
                          names_add_string(&names, *bar->name ? bar->name : UNKNOWN_FUNCTION) - 1);
            edge = bar->left + bar->total;
            max_self = MAX(max_self, bar->self);
        }
        if (values->len && (i + 1 == bars.count || bar[1].depth != bar->depth)) {
            wire_put_message(level, 1, values);
            wire_put_message(graph, 2, level);
            edge = 0;
        }
    }
    for (Name name = 1; name < names.entries.count; name++)
        wire_put_text(graph, 1, names_text(&names, name));
    wire_put_number(graph, 3, flame->branches[ROOT].total);
    wire_put_number(graph, 4, max_self);
    wire_put_message(out, field, graph);
    names_clear(&names);
    vec_clear(&bars);
}
