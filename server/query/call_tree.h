/* The selected stacks of any number of profiles, merged into one tree by name. */
#pragma once

#include "server/query/path_index.h"
#include "server/query/query.h"

/* What makes two frames the same. */
typedef enum {
    BY_NAME,
    BY_FUNCTION, /* name and module */
    BY_FRAME,    /* those, and whether it was inlined */
    BY_SOURCE,   /* all those, and the file and line */
    BY_MODULE,
    BY_LINE,
} TreeKey;

static inline Detail detail_for(TreeKey key) {
    return key == BY_SOURCE || key == BY_LINE ? DETAIL_LINES : DETAIL_FUNCTIONS;
}

typedef enum {
    CALL_USER = MODULE_USER,
    CALL_KERNEL = MODULE_KERNEL,
    CALL_JIT = MODULE_JIT,
    CALL_THREAD,
} CallKind;

typedef struct {
    Name name, module; /* the module's base name */
    Name recorded;     /* `across_builds`: one of the names that `name` stands for */
    Name file;
    uint32_t line; /* with BY_FRAME, the lowest that was sampled */
    CallKind kind;
    bool inlined, unnamed;
} Call;

enum {
    ROOT = 0,
    /* About 80 bytes each. A tree can far outgrow its profiles, whose threads share stacks. */
    MAX_TREE_NODES = 16000000
};

typedef struct {
    uint32_t parent; /* always a lower index */
    uint32_t call;
    uint64_t self, samples; /* of the stacks that end here */
    uint64_t base_self;     /* the same weight in the baseline, if there is one */
} Node;

typedef struct {
    Coverage coverage, base_coverage;
    Names names;
    Vec(Call) calls;
    Vec(Node) nodes; /* the root, then the others; its call is the empty name */
    IndexMap call_index, source_index;
    PathIndex node_index;
} CallTree;

typedef struct {
    TreeKey key;
    bool by_thread;     /* put each stack under its thread's name, if it has one */
    bool across_builds; /* name functions and modules as function_family does */
    uint32_t max_nodes; /* a larger tree is refused; 0 means MAX_TREE_NODES */
    /* Called after each profile, with the spot that each stack of its slice went to. Not with
     * `by_thread`. May be NULL. */
    bool (*after_merge)(void *context, const CallTree *tree, const Slice *slice,
                        const Spot *spot_of_stack, GError **error);
    void *context;
} TreeShape;

/* With only its root. */
CallTree *call_tree_new(void);

CallTree *call_tree_build(Selection *selection, const Query *query, TreeShape shape,
                          GError **error);
/* Adds the other side of a comparison to a tree that was built `across_builds`, with that shape.
 * Without an event of its own it takes the tree's. Fails if either side is empty, or their units
 * differ. */
bool call_tree_add_baseline(CallTree *tree, Selection *selection, const Query *query,
                            TreeShape shape, GError **error);

void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

static inline const char *call_tree_name(const CallTree *tree, uint32_t node) {
    return names_text(&tree->names, tree->calls.at[tree->nodes.at[node].call].name);
}

/* A tree as seen from above. */
typedef struct {
    uint64_t total, total_samples, base_total;
    uint32_t first_child, next_sibling; /* ROOT where there is none */
} Branch;

/* One for each node, for the caller to free. */
Branch *call_tree_branches(const CallTree *tree);

/* Depth-first traversal without recursion: each node is entered, then left after its children. */
typedef struct {
    uint32_t node;
    bool leaving;
} Tour;

/* Start with a zeroed Tour. The root itself is not visited. */
static inline bool tour_next(Tour *tour, const CallTree *tree, const Branch *branches) {
    const Branch *here = &branches[tour->node];
    uint32_t next = tour->leaving ? here->next_sibling : here->first_child;
    if (next != ROOT)
        *tour = (Tour){next, false};
    else
        *tour = (Tour){tour->leaving ? tree->nodes.at[tour->node].parent : tour->node, true};
    return tour->node != ROOT;
}
