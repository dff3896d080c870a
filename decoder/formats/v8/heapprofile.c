/* V8's sampling heap profile. Nodes nest, and V8 has already scaled their sizes up:
 *
 *     {"head": {"id": 1, "callFrame": {...}, "selfSize": 0, "children": [{"id": 2, ...}]},
 *      "samples": [{"nodeId": 2, "size": 524304, "ordinal": 1}]}
 *
 * The list of samples may disagree with the tree, because objects are collected while V8 writes it.
 * So weights come from the tree, as in DevTools, and only the number of samples from the list. */
#include "decoder/base/error.h"
#include "decoder/formats/json/outcome.h"
#include "decoder/formats/v8/readers.h"
#include "decoder/formats/v8/tree.h"

#define WHAT "V8 heap profile"

enum {
    ID = V8_FIELD_COUNT,
    SELF_SIZE,
    CHILDREN,
    SAMPLES,
    SAMPLE,
    SAMPLE_NODE,
};

static const JsonRule rules[] = {
    V8_RULES,
    {V8_PROFILE, "head", V8_NODE, FIELD_OBJECT},
    {V8_NODE, "id", ID, FIELD_INDEX},
    {V8_NODE, "selfSize", SELF_SIZE, FIELD_NUMBER},
    {V8_NODE, "children", CHILDREN, FIELD_ARRAY},
    {CHILDREN, NULL, V8_NODE, FIELD_OBJECT},
    {V8_PROFILE, "samples", SAMPLES, FIELD_ARRAY},
    {SAMPLES, NULL, SAMPLE, FIELD_OBJECT},
    {SAMPLE, "nodeId", SAMPLE_NODE, FIELD_INDEX, STRONG_EVIDENCE},
    {0},
};

typedef struct {
    uint32_t id; /* NO_INDEX if it has none */
    uint64_t size;
} Allocation;

typedef struct {
    V8Tree tree;
    uint32_t node;               /* the innermost that is open, or NO_INDEX */
    Vec(Allocation) allocations; /* by node */
    Vec(uint64_t) sample_counts;
    IndexMap count_of_id;
} HeapProfile;

bool heapprofile_recognise(Cursor head) {
    return json_identify(head, rules) != JSON_FILE;
}

static bool begin(void *context, int field, GError **error) {
    HeapProfile *self = context;
    if (field != V8_NODE)
        return true;
    if (!v8_tree_add_node(&self->tree, error))
        return false;
    uint32_t node = vec_push(&self->allocations, (Allocation){NO_INDEX});
    self->tree.nodes.at[node].parent = self->node;
    self->node = node;
    return true;
}

static bool count_sample(HeapProfile *self, uint32_t id, GError **error) {
    uint32_t index = index_map_intern(&self->count_of_id, id, 0, self->sample_counts.count);
    vec_extend(&self->sample_counts, index + 1);
    self->sample_counts.at[index]++;
    builder_advance(&self->tree.builder, 1);
    return index < MAX_V8_NODES ||
           fail(error, ERROR_TOO_LARGE, "the samples name more than %d nodes", MAX_V8_NODES);
}

static bool take(void *context, int field, const JsonValue *value, GError **error) {
    HeapProfile *self = context;
    switch (field) {
    case V8_NODE:
        self->node = self->tree.nodes.at[self->node].parent;
        return true;
    case V8_CALL_FRAME:
        self->tree.nodes.at[self->node].location = v8_tree_end_call_frame(&self->tree);
        return true;
    case ID:
        self->allocations.at[self->node].id = value->index;
        return true;
    case SELF_SIZE:
        if (value->number < 0 || value->number >= 0x1p63)
            return fail(error, ERROR_MALFORMED, "selfSize is negative, or 2^63 or more");
        self->allocations.at[self->node].size = (uint64_t)value->number;
        return true;
    case SAMPLE_NODE:
        return count_sample(self, value->index, error);
    default:
        v8_tree_take(&self->tree, field, value);
        return true;
    }
}

static void tally_nodes(HeapProfile *self) {
    Builder *builder = &self->tree.builder;
    Tally tally = {builder_event(builder, text_of("inuse_space"), NULL, "bytes"),
                   builder_thread(builder, text_of(""), -1, -1)};
    for (uint32_t i = 0; i < self->allocations.count; i++) {
        const Allocation *allocation = &self->allocations.at[i];
        if (!allocation->size)
            continue;
        uint32_t index = index_map_find(&self->count_of_id, allocation->id, 0);
        tally.stack = profile_close_stack(builder->profile, v8_tree_stack(&self->tree, i));
        tally.samples = index == NO_INDEX ? 1 : self->sample_counts.at[index];
        tally.weight = allocation->size;
        profile_tally(builder->profile, tally);
        builder_advance(builder, index == NO_INDEX);
    }
}

static bool read_profile(HeapProfile *self, Window *input, GError **error) {
    bool is_cut = false;
    if (!json_stream(input, &(JsonHandler){rules, begin, take, self}, &is_cut, error))
        return false;
    if (!self->allocations.count || self->node != NO_INDEX)
        return json_fail_without(WHAT, "call tree", is_cut, error);
    if (!v8_tree_link(&self->tree, error))
        return false;
    tally_nodes(self);
    return json_finish(self->tree.builder.profile, WHAT, is_cut,
                       "no sampled object was still alive, so lower --heap-prof-interval", error);
}

bool heapprofile_read(Window *input, const DecodeOptions *options, Profile *profile,
                      GError **error) {
    HeapProfile self = {{builder_make(profile, options->progress)}, .node = NO_INDEX};
    bool read = read_profile(&self, input, error);
    v8_tree_clear(&self.tree);
    vec_clear(&self.allocations);
    vec_clear(&self.sample_counts);
    index_map_clear(&self.count_of_id);
    return read;
}
