/* The call tree that V8's CPU and heap profiles share. Each node has a call frame:
 *
 *     {"functionName": "work", "url": "file:///app/main.js", "lineNumber": 2, "columnNumber": 13}
 *
 * Its line and column count from 0, and say where the function starts. */
#pragma once

#include "decoder/formats/common/builder.h"
#include "decoder/formats/json/stream.h"

enum {
    MAX_V8_NODES = 10000000
};

/* The fields of both formats. A reader's own start at V8_FIELD_COUNT. */
enum {
    V8_PROFILE = JSON_FILE + 1,
    V8_NODE,
    V8_CALL_FRAME,
    V8_FUNCTION,
    V8_URL,
    V8_SCRIPT,
    V8_LINE,
    V8_COLUMN,
    V8_FIELD_COUNT,
};

/* The protocol's replies wrap a profile in "profile", and scripts often save them whole. */
/* clang-format off */
#define V8_RULES                                                                                   \
    {JSON_FILE, NULL, V8_PROFILE, FIELD_OBJECT},                                                   \
    {V8_PROFILE, "profile", V8_PROFILE, FIELD_OBJECT},                                             \
    {V8_NODE, "callFrame", V8_CALL_FRAME, FIELD_OBJECT, STRONG_EVIDENCE},                          \
    {V8_CALL_FRAME, "functionName", V8_FUNCTION, FIELD_STRING},                                    \
    {V8_CALL_FRAME, "url", V8_URL, FIELD_STRING},                                                  \
    {V8_CALL_FRAME, "scriptId", V8_SCRIPT, FIELD_ID},                                              \
    {V8_CALL_FRAME, "lineNumber", V8_LINE, FIELD_NUMBER},                                          \
    {V8_CALL_FRAME, "columnNumber", V8_COLUMN, FIELD_NUMBER}
/* clang-format on */

typedef struct {
    uint32_t parent;   /* NO_INDEX for a root */
    uint32_t location; /* NO_INDEX until its call frame is read */
    uint32_t callers;  /* the stack above it, once the tree is linked */
    uint32_t depth;    /* from 1; 0 until then */
} V8Node;

typedef struct {
    Name function, url, script_id;
    uint32_t line, column; /* from 1; 0 if unknown */
} CallFrame;

typedef struct {
    Builder builder;
    Vec(V8Node) nodes;
    CallFrame call_frame; /* the one being read */
    IndexMap locations;   /* by call frame */
} V8Tree;

void v8_tree_clear(V8Tree *tree);

/* Appends a node without a parent or a call frame. */
bool v8_tree_add_node(V8Tree *tree, GError **error);

/* Takes a member of a call frame, and ignores other fields. */
void v8_tree_take(V8Tree *tree, int field, const JsonValue *value);

/* The location of the call frame that has just ended. */
uint32_t v8_tree_end_call_frame(V8Tree *tree);

/* Gives each node its callers, without V8's "(root)". Fails unless the nodes form a tree. */
bool v8_tree_link(V8Tree *tree, GError **error);

static inline OpenStack v8_tree_stack(const V8Tree *tree, uint32_t node) {
    return (OpenStack){tree->nodes.at[node].callers, tree->nodes.at[node].location};
}
