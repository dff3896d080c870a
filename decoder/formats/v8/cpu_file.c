#include "decoder/formats/v8/cpu_file.h"

#include <math.h>

#include "decoder/base/error.h"

enum {
    NODES = V8_FIELD_COUNT,
    ID,
    PARENT,
    CHILDREN,
    CHILD,
    HIT_COUNT,
    POSITIONS,
    POSITION,
    POSITION_LINE,
    POSITION_TICKS,
    START_TIME,
    END_TIME,
    SAMPLES,
    SAMPLE,
    DELTAS,
    DELTA,
};

static const JsonRule rules[] = {
    V8_RULES,
    {V8_PROFILE, "nodes", NODES, FIELD_ARRAY},
    {NODES, NULL, V8_NODE, FIELD_OBJECT},
    {V8_NODE, "id", ID, FIELD_INDEX},
    {V8_NODE, "parent", PARENT, FIELD_INDEX},
    {V8_NODE, "children", CHILDREN, FIELD_ARRAY},
    {CHILDREN, NULL, CHILD, FIELD_INDEX},
    {V8_NODE, "hitCount", HIT_COUNT, FIELD_INDEX},
    {V8_NODE, "positionTicks", POSITIONS, FIELD_ARRAY},
    {POSITIONS, NULL, POSITION, FIELD_OBJECT},
    {POSITION, "line", POSITION_LINE, FIELD_NUMBER},
    {POSITION, "ticks", POSITION_TICKS, FIELD_INDEX},
    {V8_PROFILE, "startTime", START_TIME, FIELD_NUMBER},
    {V8_PROFILE, "endTime", END_TIME, FIELD_NUMBER},
    {V8_PROFILE, "samples", SAMPLES, FIELD_ARRAY},
    {SAMPLES, NULL, SAMPLE, FIELD_INDEX, WEAK_EVIDENCE},
    {V8_PROFILE, "timeDeltas", DELTAS, FIELD_ARRAY, STRONG_EVIDENCE},
    {DELTAS, NULL, DELTA, FIELD_NUMBER},
    {0},
};

/* The node being read, whose id may come last. Each index is NO_INDEX until its member is met. */
typedef struct {
    CpuFile *file;
    uint32_t node, parent, location;
    Vec(uint32_t) children;
    NodeHits hits;
    LineTicks position;
} NodeParser;

bool cpu_file_recognise(Cursor head) {
    return json_identify(head, rules) != JSON_FILE;
}

static bool intern_node(CpuFile *file, uint32_t id, uint32_t *node, GError **error) {
    *node = index_map_intern(&file->node_of_id, id, 0, file->hits.count);
    if (*node < file->hits.count)
        return true;
    vec_push(&file->hits, (NodeHits){0});
    return v8_tree_add_node(&file->tree, error);
}

static bool set_parent(CpuFile *file, uint32_t node, uint32_t parent, GError **error) {
    uint32_t *known = &file->tree.nodes.at[node].parent;
    if (*known != NO_INDEX && *known != parent)
        return fail(error, ERROR_MALFORMED, "a node has two parents");
    *known = parent;
    return true;
}

static bool add_child(NodeParser *self, uint32_t id, GError **error) {
    uint32_t index = vec_push(&self->children, 0);
    return index < MAX_V8_NODES
               ? intern_node(self->file, id, &self->children.at[index], error)
               : fail(error, ERROR_TOO_LARGE, "a node has more than %d children", MAX_V8_NODES);
}

static bool end_position(NodeParser *self, GError **error) {
    CpuFile *file = self->file;
    LineTicks position = self->position;
    uint32_t before = self->hits.line_count ? file->lines.at[file->lines.count - 1].ticks : 0;
    self->position = (LineTicks){0};
    if (!position.line || !position.ticks)
        return true;
    if (__builtin_add_overflow(position.ticks, before, &position.ticks))
        return fail(error, ERROR_MALFORMED, "a node's positionTicks add up to 2^32 or more");
    vec_push(&file->lines, position);
    self->hits.line_count++;
    return true;
}

static bool end_node(NodeParser *self, GError **error) {
    CpuFile *file = self->file;
    if (self->node == NO_INDEX || file->tree.nodes.at[self->node].location != NO_INDEX)
        return fail(error, ERROR_MALFORMED, "a node has no id, or that of another");
    file->tree.nodes.at[self->node].location = self->location;
    file->hits.at[self->node] = self->hits;
    for (uint32_t i = 0; i < self->children.count; i++)
        if (!set_parent(file, self->children.at[i], self->node, error))
            return false;
    return self->parent == NO_INDEX || set_parent(file, self->node, self->parent, error);
}

static bool to_nanoseconds(long double microseconds, int64_t *nanoseconds, GError **error) {
    if (fabsl(microseconds * 1000) >= 0x1p62)
        return fail(error, ERROR_MALFORMED, "a time is out of range");
    *nanoseconds = llrintl(microseconds * 1000);
    return true;
}

static bool begin(void *context, int field, G_GNUC_UNUSED GError **error) {
    NodeParser *self = context;
    if (field == NODES)
        self->file->has_nodes = false;
    if (field == V8_NODE) {
        self->node = self->parent = self->location = NO_INDEX;
        self->children.count = 0;
        self->hits = (NodeHits){.first_line = self->file->lines.count};
    }
    return true;
}

static bool take(void *context, int field, const JsonValue *value, GError **error) {
    NodeParser *self = context;
    CpuFile *file = self->file;
    int64_t delta = 0;
    switch (field) {
    case SAMPLE:
        builder_advance(&file->tree.builder, 1);
        return queue_push(&file->samples, &value->index, error);
    case DELTA:
        return to_nanoseconds(value->number, &delta, error) &&
               queue_push(&file->deltas, &delta, error);
    case START_TIME:
        return to_nanoseconds(value->number, &file->start_time, error);
    case END_TIME:
        return to_nanoseconds(value->number, &file->end_time, error);
    case ID:
        return intern_node(file, value->index, &self->node, error);
    case PARENT:
        return intern_node(file, value->index, &self->parent, error);
    case CHILD:
        return add_child(self, value->index, error);
    case POSITION:
        return end_position(self, error);
    case V8_NODE:
        return end_node(self, error);
    case HIT_COUNT:
        self->hits.count = value->index;
        break;
    case POSITION_LINE:
        self->position.line = value->index;
        break;
    case POSITION_TICKS:
        self->position.ticks = value->index;
        break;
    case V8_CALL_FRAME:
        self->location = v8_tree_end_call_frame(&file->tree);
        break;
    case NODES:
        file->has_nodes = true;
        break;
    default:
        v8_tree_take(&file->tree, field, value);
    }
    return true;
}

bool cpu_file_parse(CpuFile *file, Window *input, const DecodeOptions *options, Profile *profile,
                    GError **error) {
    *file = (CpuFile){{builder_make(profile, options->progress)},
                      .samples = queue_make(&options->scratch, sizeof(uint32_t)),
                      .deltas = queue_make(&options->scratch, sizeof(int64_t))};
    NodeParser parser = {file};
    bool parsed =
        json_stream(input, &(JsonHandler){rules, begin, take, &parser}, &file->is_cut, error);
    vec_clear(&parser.children);
    return parsed;
}

void cpu_file_clear(CpuFile *file) {
    v8_tree_clear(&file->tree);
    index_map_clear(&file->node_of_id);
    vec_clear(&file->hits);
    vec_clear(&file->lines);
    queue_clear(&file->samples);
    queue_clear(&file->deltas);
}
