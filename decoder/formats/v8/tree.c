#include "decoder/formats/v8/tree.h"

#include "decoder/base/error.h"
#include "decoder/base/hash.h"

void v8_tree_clear(V8Tree *tree) {
    builder_clear(&tree->builder);
    vec_clear(&tree->nodes);
    index_map_clear(&tree->locations);
}

bool v8_tree_add_node(V8Tree *tree, GError **error) {
    vec_push(&tree->nodes, (V8Node){NO_INDEX, NO_INDEX});
    return tree->nodes.count <= MAX_V8_NODES ||
           fail(error, ERROR_TOO_LARGE, "the call tree has more than %d nodes", MAX_V8_NODES);
}

static uint32_t counted_from_one(long double number) {
    return number >= 0 && number < INT32_MAX ? (uint32_t)number + 1 : 0;
}

void v8_tree_take(V8Tree *tree, int field, const JsonValue *value) {
    if (field == V8_FUNCTION)
        tree->call_frame.function = builder_name(&tree->builder, value->text);
    else if (field == V8_URL)
        tree->call_frame.url = builder_name(&tree->builder, value->text);
    else if (field == V8_SCRIPT && !text_is(value->text, "0"))
        tree->call_frame.script_id = builder_name(&tree->builder, value->text);
    else if (field == V8_LINE)
        tree->call_frame.line = counted_from_one(value->number);
    else if (field == V8_COLUMN)
        tree->call_frame.column = counted_from_one(value->number);
}

static Name script_path(Profile *profile, Name url) {
    g_autofree char *path = g_filename_from_uri(profile_text(profile, url), NULL, NULL);
    return path ? profile_name(profile, path) : url;
}

/* A script's function is named as in V8's perf map. That keeps anonymous functions and namesakes
 * apart, and gives a function one family, whether perf or V8 sampled it. */
static Name function_name(Profile *profile, const CallFrame *frame, Name path) {
    if (!frame->line && (frame->function || !frame->script_id))
        return frame->function ? frame->function : profile_name(profile, "(anonymous)");
    /* In a heap profile, V8 may know no more of a script than its id. */
    g_autofree char *name =
        !frame->line
            ? g_strdup_printf("(anonymous in script %s)", profile_text(profile, frame->script_id))
            : g_strdup_printf("JS:%s %s:%u:%u", profile_text(profile, frame->function),
                              profile_text(profile, path), frame->line, frame->column);
    return profile_name(profile, name);
}

static uint32_t add_location(Builder *builder, const CallFrame *frame) {
    Profile *profile = builder->profile;
    Name path = script_path(profile, frame->url);
    uint32_t line = path ? frame->line : 0;
    Function function = {function_name(profile, frame, path),
                         builder_module(builder, text_of(profile_text(profile, path))),
                         .start_line = line};
    return profile_named_location(profile,
                                  (Frame){profile_function(profile, function), path, line});
}

uint32_t v8_tree_end_call_frame(V8Tree *tree) {
    CallFrame frame = tree->call_frame;
    tree->call_frame = (CallFrame){0};
    Hash128 hash = hash_bytes_128(&frame, sizeof frame);
    uint32_t location = index_map_find(&tree->locations, hash.low, (uint32_t)hash.high);
    return location != NO_INDEX ? location
                                : index_map_intern(&tree->locations, hash.low, (uint32_t)hash.high,
                                                   add_location(&tree->builder, &frame));
}

static bool is_root_marker(const Profile *profile, const V8Node *node) {
    const Frame *frame = &profile->frames.at[profile->locations.at[node->location].first_frame];
    return node->parent == NO_INDEX &&
           g_str_equal(profile_text(profile, profile->functions.at[frame->function].name),
                       "(root)");
}

/* Its parent is linked already. */
static void link_node(V8Tree *tree, V8Node *node) {
    Profile *profile = tree->builder.profile;
    const V8Node *parent = node->parent == NO_INDEX ? NULL : &tree->nodes.at[node->parent];
    node->depth = parent ? parent->depth + 1 : 1;
    if (parent && !is_root_marker(profile, parent))
        node->callers = profile_stack(profile, parent->callers, parent->location);
}

bool v8_tree_link(V8Tree *tree, GError **error) {
    V8Node *nodes = tree->nodes.at;
    uint32_t unlinked[MAX_STACK_DEPTH]; /* a node and its ancestors, leaf first */
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        uint32_t count = 0, at = i;
        for (; at != NO_INDEX && !nodes[at].depth && count < MAX_STACK_DEPTH;
             at = nodes[at].parent) {
            if (nodes[at].location == NO_INDEX)
                return fail(error, ERROR_MALFORMED,
                            "the call tree is damaged: a node is missing or has no callFrame");
            unlinked[count++] = at;
        }
        if (count + (at == NO_INDEX ? 0 : nodes[at].depth) >= MAX_STACK_DEPTH)
            return fail(error, ERROR_MALFORMED,
                        "the call tree has a cycle, or reaches the limit of %d levels",
                        MAX_STACK_DEPTH);
        while (count)
            link_node(tree, &nodes[unlinked[--count]]);
    }
    return true;
}
