#include "server/query/call_tree.h"

#include "decoder/base/error.h"
#include "decoder/base/hash.h"
#include "decoder/base/pages.h"

enum {
    LARGEST_GUESS = 1 << 18,
    STACKS_IN_BATCH = 64,
    BATCHES_BETWEEN_CLOCKS = 64,
    TALLIES_AHEAD = 8, /* for each step of prefetching */
};

typedef struct {
    CallTree *tree;
    const Query *query;
    TreeShape shape;
    bool is_baseline;
    Calls calls;
    unsigned profiles;   /* that have been merged */
    IndexMap known_ends; /* an inverted stack's last node, by a hash of its first and its calls */
    Vec(uint32_t) path;

    /* For the profile being merged. */
    const Profile *profile;
    HashedNode *node_of_stack; /* under the latest thread name */
    Vec(uint32_t) wanted;      /* the stacks to insert, callers first */
    bool *is_wanted;
    unsigned batches;
    Vec(uint32_t) prefetched; /* the hashes whose slots have been prefetched */
} Builder;

static inline HashedNode child_of(CallTree *tree, HashedNode parent, uint32_t call) {
    hash_index_reserve(&tree->node_index, tree->nodes.count);
    uint32_t hash = path_hash(parent.hash, call);
    for (uint32_t probe = hash;; probe++) {
        HashedNode *slot = hash_index_slot(&tree->node_index, probe);
        if (!slot->node)
            return *slot = (HashedNode){hash, vec_push(&tree->nodes, (Node){parent.node, call})};
        const Node *node = &tree->nodes.at[slot->node];
        if (slot->hash == hash && node->parent == parent.node && node->call == call)
            return *slot;
    }
}

static bool repeats(const CallTree *tree, uint32_t node, uint32_t call) {
    const Call *above = &tree->calls.at[tree->nodes.at[node].call], *below = &tree->calls.at[call];
    return above->kind != CALL_THREAD && above->name == below->name &&
           above->module == below->module;
}

static inline uint32_t call_at(Builder *self, const Location *location, uint32_t step,
                               uint32_t steps) {
    return calls_at(&self->calls, location, self->query->invert ? steps - 1 - step : step);
}

static inline const Location *leaf_of(const Builder *self, uint32_t stack) {
    return &self->profile->locations.at[self->profile->stacks.at[stack].location];
}

static inline HashedNode descend(Builder *self, HashedNode node, const Location *location) {
    for (uint32_t step = 0, steps = calls_in(&self->calls, location); step < steps; step++) {
        uint32_t call = call_at(self, location, step, steps);
        if (call != NO_INDEX &&
            !(self->query->fold_recursion && repeats(self->tree, node.node, call)))
            node = child_of(self->tree, node, call);
    }
    return node;
}

/* Prefetches the hash slots that `descend` will read, and gives the hash that it will reach. It is
 * only a hint, and a poor one where recursion is folded. */
static inline uint32_t prefetch_slots(Builder *self, uint32_t hash, const Location *location) {
    for (uint32_t step = 0, steps = calls_in(&self->calls, location); step < steps; step++) {
        uint32_t call = call_at(self, location, step, steps);
        if (call == NO_INDEX)
            continue;
        hash = path_hash(hash, call);
        prefetch_line(hash_index_slot(&self->tree->node_index, hash));
        vec_push(&self->prefetched, hash);
    }
    return hash;
}

/* The hash slots are in cache now, so prefetch their nodes. */
static void prefetch_nodes(Builder *self) {
    const CallTree *tree = self->tree;
    for (uint32_t i = 0; i < self->prefetched.count; i++)
        prefetch_line(
            &tree->nodes.at[hash_index_slot(&tree->node_index, self->prefetched.at[i])->node]);
    self->prefetched.count = 0;
}

static void insert_root_first(Builder *self, const uint32_t *stacks, uint32_t count) {
    const Stack *rows = self->profile->stacks.at;
    HashedNode *nodes = self->node_of_stack;
    for (const uint32_t *stack = stacks; stack < stacks + count; stack++)
        prefetch_line(&nodes[rows[*stack].caller]);
    for (const uint32_t *stack = stacks; stack < stacks + count; stack++)
        nodes[*stack].hash =
            prefetch_slots(self, nodes[rows[*stack].caller].hash, leaf_of(self, *stack));
    prefetch_nodes(self);
    for (const uint32_t *stack = stacks; stack < stacks + count; stack++)
        nodes[*stack] = descend(self, nodes[rows[*stack].caller], leaf_of(self, *stack));
}

static HashedNode insert_inverted(Builder *self, uint32_t stack) {
    const Stack *rows = self->profile->stacks.at;
    HashedNode node = self->node_of_stack[EMPTY_STACK];
    for (uint32_t row = stack, hash = node.hash; row != EMPTY_STACK; row = rows[row].caller)
        hash = prefetch_slots(self, hash, leaf_of(self, row));
    prefetch_nodes(self);
    for (uint32_t row = stack; row != EMPTY_STACK; row = rows[row].caller)
        node = descend(self, node, leaf_of(self, row));
    return node;
}

static Hash128 hash_inverted(Builder *self, uint32_t stack) {
    self->path.count = 0;
    vec_push(&self->path, self->node_of_stack[EMPTY_STACK].node);
    for (uint32_t row = stack; row != EMPTY_STACK; row = self->profile->stacks.at[row].caller) {
        const Location *location = leaf_of(self, row);
        for (uint32_t depth = calls_in(&self->calls, location); depth-- > 0;)
            vec_push(&self->path, calls_at(&self->calls, location, depth));
    }
    return hash_bytes_128(self->path.at, self->path.count * sizeof *self->path.at);
}

/* Inverted stacks share few nodes, so inserting one misses the cache at each frame. Most of a later
 * profile's stacks have been inserted before, and take one look-up. Nothing is put below those, so
 * their nodes need no hash. */
static void insert_mostly_known(Builder *self, const uint32_t *stacks, uint32_t count) {
    Hash128 keys[STACKS_IN_BATCH];
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = hash_inverted(self, stacks[i]);
        index_map_prefetch(&self->known_ends, keys[i].low, (uint32_t)keys[i].high);
    }
    for (uint32_t i = 0; i < count; i++) {
        HashedNode *end = &self->node_of_stack[stacks[i]];
        end->node = index_map_find(&self->known_ends, keys[i].low, (uint32_t)keys[i].high);
        if (end->node != NO_INDEX)
            continue;
        *end = insert_inverted(self, stacks[i]);
        index_map_intern(&self->known_ends, keys[i].low, (uint32_t)keys[i].high, end->node);
    }
}

static void insert_leaf_first(Builder *self, const uint32_t *stacks, uint32_t count) {
    if (self->profiles) {
        insert_mostly_known(self, stacks, count);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        self->node_of_stack[stacks[i]] = insert_inverted(self, stacks[i]);
}

/* Seen from the root, stacks share their callers, so each of those is inserted once too. */
static void want_stack(Builder *self, uint32_t stack) {
    uint32_t first = self->wanted.count;
    while (stack != EMPTY_STACK && !self->is_wanted[stack]) {
        self->is_wanted[stack] = true;
        vec_push(&self->wanted, stack);
        stack = self->query->invert ? EMPTY_STACK : self->profile->stacks.at[stack].caller;
    }
    for (uint32_t *wanted = self->wanted.at, end = self->wanted.count; first + 1 < end; first++) {
        uint32_t callee = wanted[first];
        wanted[first] = wanted[--end];
        wanted[end] = callee;
    }
}

static bool insert_wanted(Builder *self, GError **error) {
    for (uint32_t done = 0; done < self->wanted.count; done += STACKS_IN_BATCH) {
        (self->query->invert ? insert_leaf_first : insert_root_first)(
            self, self->wanted.at + done, MIN(self->wanted.count - done, STACKS_IN_BATCH));
        if (++self->batches % BATCHES_BETWEEN_CLOCKS == 0 && !query_has_time(self->query, error))
            return false;
        if (self->tree->nodes.count > self->shape.max_nodes)
            return fail(error, ERROR_BAD_SELECTION,
                        "the selection has more than %u distinct call paths; narrow it",
                        self->shape.max_nodes);
    }
    while (self->wanted.count)
        self->is_wanted[self->wanted.at[--self->wanted.count]] = false;
    return true;
}

static uint32_t node_of(Builder *self, HashedNode base, uint32_t stack) {
    HashedNode *node = &self->node_of_stack[stack];
    if (node->node == base.node)
        *node = child_of(self->tree, base, calls_of_hidden(&self->calls));
    return node->node;
}

static HashedNode base_of(Builder *self, Name comm) {
    HashedNode root = {root_hash(), ROOT};
    if (!comm)
        return root;
    return child_of(self->tree, root, calls_of_thread(&self->calls, comm));
}

static void add_to_node(const Builder *self, uint32_t index, const Tally *tally) {
    Node *node = &self->tree->nodes.at[index];
    if (self->is_baseline) {
        node->base_self += tally->weight;
        return;
    }
    node->self += tally->weight;
    node->samples += tally->samples;
}

/* The stack of a tally that comes soon, unless threads of different names are interleaved. */
static inline uint32_t stack_ahead(const FilteredProfile *filtered, uint32_t index,
                                   uint32_t steps) {
    return filtered->tallies[MIN(index + steps * TALLIES_AHEAD, filtered->tally_count - 1)].stack;
}

/* Takes the tallies one thread name at a time, so that each stack is inserted once for each name.
 */
static bool merge_tallies(Builder *self, const FilteredProfile *filtered, GError **error) {
    const Profile *profile = filtered->profile;
    uint32_t name_count = profile->names.entries.count;
    g_autofree uint32_t *first = g_new0(uint32_t, name_count); /* lists, of indices plus one */
    g_autofree uint32_t *next = g_new(uint32_t, filtered->tally_count);
    for (uint32_t i = filtered->tally_count; i-- > 0;) {
        Name comm =
            self->shape.by_thread ? profile->threads.at[filtered->tallies[i].thread].comm : NO_NAME;
        next[i] = first[comm];
        first[comm] = i + 1;
    }
    for (Name comm = 0; comm < name_count; comm++) {
        if (!first[comm])
            continue;
        HashedNode base = self->node_of_stack[EMPTY_STACK] = base_of(self, comm);
        for (uint32_t link = first[comm]; link; link = next[link - 1]) {
            prefetch_line(&profile->stacks.at[stack_ahead(filtered, link, 1)]);
            want_stack(self, filtered->tallies[link - 1].stack);
        }
        if (!insert_wanted(self, error))
            return false;
        for (uint32_t link = first[comm]; link; link = next[link - 1]) {
            const Tally *tally = &filtered->tallies[link - 1];
            prefetch_line(&self->node_of_stack[stack_ahead(filtered, link, 2)]);
            uint32_t ahead = self->node_of_stack[stack_ahead(filtered, link, 1)].node;
            prefetch_line(&self->tree->nodes.at[ahead].self);
            add_to_node(self, node_of(self, base, tally->stack), tally);
        }
    }
    return true;
}

/* Growing step by step would touch the memory twice. The guess is high if addresses are kept. */
static void reserve_nodes(CallTree *tree, const Profile *profile) {
    uint32_t guess = 2 * MIN(profile->stacks.count, LARGEST_GUESS);
    vec_reserve(&tree->nodes, guess);
    hash_index_reserve(&tree->node_index, guess);
}

static bool merge_profile(void *context, const FilteredProfile *filtered, GError **error) {
    Builder *self = context;
    const Profile *profile = self->profile = filtered->profile;
    calls_set_profile(&self->calls, filtered);
    reserve_nodes(self->tree, profile);
    self->node_of_stack = table_new(HashedNode, profile->stacks.count);
    self->is_wanted = table_new(bool, profile->stacks.count);
    bool merged =
        merge_tallies(self, filtered, error) &&
        (!self->shape.after_merge || self->shape.after_merge(self->shape.context, self->tree,
                                                             filtered, self->node_of_stack, error));
    g_free(self->node_of_stack);
    g_free(self->is_wanted);
    self->profiles++;
    return merged;
}

static bool merge_all(Builder builder, Selection *selection, Coverage *coverage, GError **error) {
    builder.calls = calls_new(&builder.tree->calls, &builder.tree->names, builder.shape.key,
                              builder.shape.across_builds);
    if (!builder.shape.max_nodes)
        builder.shape.max_nodes = MAX_TREE_NODES;
    bool merged = query_run(selection, builder.query, detail_for(builder.shape.key), merge_profile,
                            &builder, coverage, error);
    vec_clear(&builder.wanted);
    vec_clear(&builder.prefetched);
    vec_clear(&builder.path);
    index_map_clear(&builder.known_ends);
    calls_clear(&builder.calls);
    return merged;
}

static CallTree *call_tree_new(void) {
    CallTree *tree = g_new0(CallTree, 1);
    names_init(&tree->names);
    tree->calls = call_table_new();
    vec_push(&tree->nodes, (Node){0});
    return tree;
}

CallTree *call_tree_build(Selection *selection, const Query *query, TreeShape shape,
                          GError **error) {
    g_autoptr(CallTree) tree = call_tree_new();
    bool built = merge_all((Builder){.tree = tree, .query = query, .shape = shape}, selection,
                           &tree->coverage, error);
    if (!shape.across_builds)
        hash_index_clear(&tree->node_index);
    return built ? g_steal_pointer(&tree) : NULL;
}

static bool refuse_empty_side(const Coverage *coverage, const char *side, GError **error) {
    return fail(error, ERROR_BAD_SELECTION, "no %s matches the %s",
                coverage->is_series ? "slice" : "profile", side);
}

bool call_tree_add_baseline(CallTree *tree, Selection *selection, const Query *query,
                            TreeShape shape, GError **error) {
    if (!tree->coverage.profiles)
        return refuse_empty_side(&tree->coverage, "candidate", error);
    Query same_event = *query;
    same_event.event = query->event ? query->event : tree->coverage.event;
    Builder builder = {.tree = tree, .query = &same_event, .shape = shape, .is_baseline = true};
    if (!merge_all(builder, selection, &tree->base_coverage, error)) {
        g_prefix_error(error, "in the baseline, ");
        return false;
    }
    if (!tree->base_coverage.profiles)
        return refuse_empty_side(&tree->base_coverage, "baseline", error);
    return g_str_equal(tree->coverage.unit, tree->base_coverage.unit) ||
           fail(error, ERROR_BAD_SELECTION,
                "the baseline is in %s and the candidate in %s, so they cannot be compared",
                tree->base_coverage.unit, tree->coverage.unit);
}

void call_tree_keep_only_calls(CallTree *tree) {
    vec_clear(&tree->nodes);
    hash_index_clear(&tree->node_index);
    vec_clear(&tree->calls.first_calls);
    index_map_clear(&tree->calls.index);
    index_map_clear(&tree->names.index);
}

void call_tree_free(CallTree *tree) {
    coverage_clear(&tree->coverage);
    coverage_clear(&tree->base_coverage);
    names_clear(&tree->names);
    call_table_clear(&tree->calls);
    vec_clear(&tree->nodes);
    hash_index_clear(&tree->node_index);
    g_free(tree);
}

Branch *call_tree_branches(const CallTree *tree) {
    Branch *branches = table_new(Branch, tree->nodes.count);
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
