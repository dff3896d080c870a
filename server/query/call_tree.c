#include "server/query/call_tree.h"

#include "decoder/base/error.h"
#include "server/query/family.h"
#include "server/query/filter.h"

#define HIDDEN_FUNCTION "[hidden]"

enum {
    TALLIES_BETWEEN_CLOCKS = 4096
};

typedef struct {
    CallTree *tree;
    const Query *query;
    TreeShape shape;
    GString *text;
    bool is_baseline;
    IndexMap families; /* a name in the tree to its family's */

    /* For the profile being merged. Names, calls and bases are plus one, so that 0 means not yet.
     */
    const Profile *profile;
    const uint8_t *function_marks;
    uint32_t *name_of_name, *call_of_frame;
    uint32_t *node_of_stack,
        *base_of_stack; /* what a stack became, and under which thread's root */
    Vec(uint32_t) path;
} Builder;

static uint32_t intern_call(CallTree *tree, Call call) {
    uint32_t source = index_map_intern(&tree->source_index, call.file, call.line,
                                       (uint32_t)tree->source_index.count);
    uint32_t traits = source << 2 | (uint32_t)(call.kind == CALL_THREAD) << 1 | call.inlined;
    uint32_t index = index_map_intern(&tree->call_index, pair_key(call.name, call.module), traits,
                                      tree->calls.count);
    return index == tree->calls.count ? vec_push(&tree->calls, call) : index;
}

/* As in profile_stack, a node that directly follows its parent stays out of the index. */
static inline uint32_t child_of(CallTree *tree, uint32_t parent, uint32_t call) {
    uint32_t index = parent + 1;
    const Node *next = &tree->nodes.at[index];
    if (index != tree->nodes.count && (next->parent != parent || next->call != call))
        index = index_map_intern(&tree->node_index, parent, call, tree->nodes.count);
    return index == tree->nodes.count
               ? vec_push(&tree->nodes, (Node){.parent = parent, .call = call})
               : index;
}

static Name merged_name(Builder *self, Name name) {
    if (!self->name_of_name[name])
        self->name_of_name[name] = 1 + names_copy(&self->tree->names, &self->profile->names, name);
    return self->name_of_name[name] - 1;
}

static Name family_if_wanted(Builder *self, Name name) {
    Name family = self->shape.across_builds ? index_map_find(&self->families, name, 0) : name;
    if (family != NO_INDEX)
        return family;
    g_autofree char *text = function_family(names_text(&self->tree->names, name));
    return index_map_intern(&self->families, name, 0, names_add_string(&self->tree->names, text));
}

static Name module_name(Builder *self, const Function *function) {
    const char *path =
        profile_text(self->profile, self->profile->modules.at[function->module].path);
    return family_if_wanted(self, names_add_string(&self->tree->names, path_base_name(path)));
}

static Name line_name(Builder *self, const Frame *frame, const Function *function) {
    if (!frame->file || !frame->line)
        return merged_name(self, function->name);
    g_string_printf(self->text, "%s:%u", profile_text(self->profile, frame->file), frame->line);
    return names_add(&self->tree->names, self->text->str, self->text->len);
}

static Call describe_frame(Builder *self, const Frame *frame, bool inlined) {
    const Function *function = &self->profile->functions.at[frame->function];
    Call call = {.kind = (CallKind)self->profile->modules.at[function->module].kind,
                 .unnamed = function->unnamed};
    TreeKey key = self->shape.key;
    if (key == BY_MODULE) {
        call.name = module_name(self, function);
        if (!call.name)
            call.name = function->unnamed ? merged_name(self, function->name)
                                          : names_add_string(&self->tree->names, UNKNOWN_FUNCTION);
        return call;
    }
    call.name = key == BY_LINE ? line_name(self, frame, function)
                               : family_if_wanted(self, merged_name(self, function->name));
    if (key != BY_NAME && key != BY_LINE)
        call.module = module_name(self, function);
    call.inlined = inlined && (key == BY_FRAME || key == BY_SOURCE);
    if (key == BY_SOURCE) {
        call.file = merged_name(self, frame->file);
        call.line = frame->line;
    }
    return call;
}

static bool repeats(const CallTree *tree, uint32_t node, uint32_t call) {
    const Call *above = &tree->calls.at[tree->nodes.at[node].call], *below = &tree->calls.at[call];
    return above->kind != CALL_THREAD && above->name == below->name &&
           above->module == below->module;
}

static uint32_t descend(Builder *self, uint32_t node, const Location *location) {
    const Query *query = self->query;
    uint32_t count = query->skip_inlines ? 1 : location->frame_count;
    for (uint32_t step = 0; step < count; step++) {
        uint32_t depth = query->invert ? count - 1 - step : step,
                 index = location->first_frame + depth;
        const Frame *frame = &self->profile->frames.at[index];
        if (query->hide && self->function_marks[frame->function] & MARK_HIDE)
            continue;
        if (G_UNLIKELY(!self->call_of_frame[index]))
            self->call_of_frame[index] =
                1 + intern_call(self->tree, describe_frame(self, frame, depth > 0));
        uint32_t call = self->call_of_frame[index] - 1;
        if (!query->fold_recursion || !repeats(self->tree, node, call))
            node = child_of(self->tree, node, call);
    }
    return node;
}

/* Stacks share their callers, so the way down from the root is mostly known. */
static uint32_t place_root_first(Builder *self, uint32_t base, uint32_t stack) {
    const Profile *profile = self->profile;
    self->path.count = 0;
    for (; stack != EMPTY_STACK && self->base_of_stack[stack] != base + 1;
         stack = profile->stacks.at[stack].caller)
        vec_push(&self->path, stack);
    uint32_t node = stack == EMPTY_STACK ? base : self->node_of_stack[stack];
    while (self->path.count) {
        stack = self->path.at[--self->path.count];
        node = descend(self, node, profile_leaf(profile, stack));
        if (node != base) { /* else it is all hidden so far, and place_stack may give it a node */
            self->base_of_stack[stack] = base + 1;
            self->node_of_stack[stack] = node;
        }
    }
    return node;
}

static uint32_t place_leaf_first(Builder *self, uint32_t node, uint32_t stack) {
    for (; stack != EMPTY_STACK; stack = self->profile->stacks.at[stack].caller)
        node = descend(self, node, profile_leaf(self->profile, stack));
    return node;
}

static uint32_t place_stack(Builder *self, uint32_t base, uint32_t stack) {
    uint32_t node = (self->query->invert ? place_leaf_first : place_root_first)(self, base, stack);
    if (node == base) { /* its weight must show somewhere */
        Call hidden = {.name = names_add_string(&self->tree->names, HIDDEN_FUNCTION),
                       .unnamed = true};
        node = child_of(self->tree, base, intern_call(self->tree, hidden));
    }
    return self->node_of_stack[stack] = node;
}

static uint32_t base_of(Builder *self, Name comm) {
    if (!comm)
        return ROOT;
    Call call = {.name = merged_name(self, comm), .kind = CALL_THREAD};
    return child_of(self->tree, ROOT, intern_call(self->tree, call));
}

static void add_to_node(const Builder *self, Node *node, const Tally *tally) {
    if (self->is_baseline) {
        node->base_self += tally->weight;
        return;
    }
    node->self += tally->weight;
    node->samples += tally->samples;
    node->latency += tally->latency;
}

/* Takes the tallies one thread name at a time, so that each stack is placed once for each name. */
static bool merge_tallies(Builder *self, const Slice *slice, GError **error) {
    const Profile *profile = slice->profile;
    uint32_t name_count = profile->names.entries.count;
    g_autofree uint32_t *first = g_new0(uint32_t, name_count); /* lists, of indices plus one */
    g_autofree uint32_t *next = g_new(uint32_t, slice->tally_count);
    for (uint32_t i = slice->tally_count; i-- > 0;) {
        Name comm =
            self->shape.by_thread ? profile->threads.at[slice->tallies[i].thread].comm : NO_NAME;
        next[i] = first[comm];
        first[comm] = i + 1;
    }
    for (Name comm = 0; comm < name_count; comm++) {
        uint32_t base = first[comm] ? base_of(self, comm) : ROOT;
        for (uint32_t link = first[comm]; link; link = next[link - 1]) {
            const Tally *tally = &slice->tallies[link - 1];
            uint32_t index = place_stack(self, base, tally->stack);
            add_to_node(self, &self->tree->nodes.at[index], tally);
            if (G_UNLIKELY(link % TALLIES_BETWEEN_CLOCKS == 0) &&
                !query_has_time(self->query, error))
                return false;
            if (G_UNLIKELY(self->tree->nodes.count > self->shape.max_nodes))
                return fail(error, ERROR_BAD_SELECTION,
                            "the selection has more than %u distinct call paths; narrow it",
                            self->shape.max_nodes);
        }
    }
    return true;
}

static bool merge_slice(void *context, const Slice *slice, GError **error) {
    Builder *self = context;
    const Profile *profile = self->profile = slice->profile;
    self->function_marks = slice->function_marks;
    self->name_of_name = g_new0(uint32_t, profile->names.entries.count);
    self->call_of_frame = g_new0(uint32_t, profile->frames.count);
    self->node_of_stack = g_new0(uint32_t, profile->stacks.count);
    self->base_of_stack = g_new0(uint32_t, profile->stacks.count);
    bool merged =
        merge_tallies(self, slice, error) &&
        (!self->shape.after_merge || self->shape.after_merge(self->shape.context, self->tree, slice,
                                                             self->node_of_stack, error));
    g_free(self->name_of_name);
    g_free(self->call_of_frame);
    g_free(self->node_of_stack);
    g_free(self->base_of_stack);
    return merged;
}

static bool merge_all(Builder builder, Selection *selection, Coverage *coverage, GError **error) {
    g_autoptr(GString) text = builder.text = g_string_new(NULL);
    if (!builder.shape.max_nodes)
        builder.shape.max_nodes = MAX_TREE_NODES;
    bool merged = query_run(selection, builder.query, merge_slice, &builder, coverage, error);
    vec_clear(&builder.path);
    index_map_clear(&builder.families);
    return merged;
}

CallTree *call_tree_build(Selection *selection, const Query *query, TreeShape shape,
                          GError **error) {
    g_autoptr(CallTree) tree = g_new0(CallTree, 1);
    names_init(&tree->names);
    vec_push(&tree->nodes, (Node){.call = intern_call(tree, (Call){.kind = CALL_THREAD})});
    bool built = merge_all((Builder){.tree = tree, .query = query, .shape = shape}, selection,
                           &tree->coverage, error);
    if (!shape.across_builds)
        index_map_clear(&tree->node_index);
    return built ? g_steal_pointer(&tree) : NULL;
}

bool call_tree_add_baseline(CallTree *tree, Selection *selection, const Query *query,
                            TreeShape shape, GError **error) {
    if (!tree->coverage.profiles || !selection->count)
        return fail(error, ERROR_BAD_SELECTION, "no profile matches the %s",
                    tree->coverage.profiles ? "baseline" : "candidate");
    Query same_event = *query;
    same_event.event = query->event ? query->event : tree->coverage.event;
    Builder builder = {.tree = tree, .query = &same_event, .shape = shape, .is_baseline = true};
    if (!merge_all(builder, selection, &tree->base_coverage, error)) {
        g_prefix_error(error, "in the baseline, ");
        return false;
    }
    return g_str_equal(tree->coverage.unit, tree->base_coverage.unit) ||
           fail(error, ERROR_BAD_SELECTION,
                "the baseline is in %s and the candidate in %s, so they cannot be compared",
                tree->base_coverage.unit, tree->coverage.unit);
}

void call_tree_free(CallTree *tree) {
    coverage_clear(&tree->coverage);
    coverage_clear(&tree->base_coverage);
    names_clear(&tree->names);
    vec_clear(&tree->calls);
    vec_clear(&tree->nodes);
    index_map_clear(&tree->call_index);
    index_map_clear(&tree->source_index);
    index_map_clear(&tree->node_index);
    g_free(tree);
}

Branch *call_tree_branches(const CallTree *tree) {
    Branch *branches = g_new0(Branch, tree->nodes.count);
    for (uint32_t i = tree->nodes.count; i-- > 0;) {
        const Node *node = &tree->nodes.at[i];
        Branch *branch = &branches[i], *parent = &branches[node->parent];
        branch->total += node->self;
        branch->base_total += node->base_self;
        branch->total_samples += node->samples;
        if (i == ROOT)
            break;
        parent->total += branch->total;
        parent->base_total += branch->base_total;
        parent->total_samples += branch->total_samples;
        branch->next_sibling = parent->first_child;
        parent->first_child = i;
    }
    return branches;
}
