#include "server/query/function.h"

static Share *share_of(Shares *shares, const CallTree *tree, Name name, uint32_t line) {
    uint32_t index = index_map_intern(&shares->index, name, line, shares->list.count);
    if (index == shares->list.count)
        vec_push(&shares->list, (Share){.name = names_text(&tree->names, name), .line = line});
    return &shares->list.at[index];
}

static void count(Share *share, Tour tour, const CallTree *tree, const Branch *branches) {
    if (tour.leaving) {
        share->on_stack--;
        return;
    }
    share->self += tree->nodes.at[tour.node].self;
    if (share->on_stack++ == 0)
        share->total += branches[tour.node].total;
}

static void add_up(FunctionView *view, Name wanted) {
    const CallTree *tree = view->tree;
    g_autofree Branch *branches = call_tree_branches(tree);
    for (Tour tour = {0}; tour_next(&tour, tree, branches);) {
        const Node *node = &tree->nodes.at[tour.node];
        const Call *call = &tree->calls.at[node->call],
                   *caller = &tree->calls.at[tree->nodes.at[node->parent].call];
        if (node->parent != ROOT && caller->name == wanted)
            count(share_of(&view->callees, tree, call->name, 0), tour, tree, branches);
        if (call->name != wanted)
            continue;
        count(&view->whole, tour, tree, branches);
        view->samples += tour.leaving ? 0 : node->samples;
        if (node->parent != ROOT)
            count(share_of(&view->callers, tree, caller->name, 0), tour, tree, branches);
        if (call->file && call->line)
            count(share_of(&view->lines, tree, call->file, call->line), tour, tree, branches);
    }
}

static int by_place(const void *left, const void *right) {
    const Share *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : ORDER(a->line, b->line);
}

static int by_total(const void *left, const void *right) {
    int order = ORDER(((const Share *)right)->total, ((const Share *)left)->total);
    return order ? order : by_place(left, right);
}

FunctionView *function_view(Selection *selection, const Query *query, const char *name,
                            GError **error) {
    CallTree *tree = call_tree_build(selection, query, (TreeShape){.key = BY_SOURCE}, error);
    if (!tree)
        return NULL;
    FunctionView *view = g_new0(FunctionView, 1);
    view->tree = tree;
    Name wanted = names_add_string(&tree->names, name);
    view->whole.name = names_text(&tree->names, wanted);
    add_up(view, wanted);
    vec_sort(&view->callers.list, by_total);
    vec_sort(&view->callees.list, by_total);
    vec_sort(&view->lines.list, by_place);
    return view;
}

void function_view_free(FunctionView *view) {
    Shares *all[] = {&view->callers, &view->callees, &view->lines};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        vec_clear(&all[i]->list);
        index_map_clear(&all[i]->index);
    }
    call_tree_free(view->tree);
    g_free(view);
}
