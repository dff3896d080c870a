/* One function: who calls it, what it calls, and where in its source the weight is. */
#pragma once

#include "server/query/call_tree.h"

/* A stack counts once in each total, however it recurses. */
typedef struct {
    const char *name; /* of a function or, for a line, of its file */
    uint32_t line;
    uint64_t self, total;
    uint32_t on_stack; /* used while counting */
} Share;

typedef struct {
    Vec(Share) list;
    IndexMap index;
} Shares;

typedef struct {
    CallTree *tree;
    Share whole;
    uint64_t samples;
    Shares callers, callees; /* heaviest first */
    Shares lines;            /* in the order of the source */
} FunctionView;

FunctionView *function_view(Selection *selection, const Query *query, const char *name,
                            GError **error);
void function_view_free(FunctionView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionView, function_view_free)
