#include "server/query/totals.h"

#include "decoder/base/pages.h"

/* One of a profile's stacks, linked to its callees. */
typedef struct {
    uint64_t total;
    uint32_t first_callee, next_sibling; /* EMPTY_STACK where there is none */
    uint32_t owner;                      /* the call whose self weight it is, or NO_INDEX */
    bool is_sampled;                     /* it, or a stack below it */
} StackNode;

typedef struct {
    Top *top;
    Calls calls;
    Vec(uint32_t) on_stack; /* by call: how often it is on the current stack */
    bool invert;
} Adder;

static StackNode *link_stacks(const FilteredProfile *filtered) {
    const Profile *profile = filtered->profile;
    StackNode *nodes = table_new(StackNode, profile->stacks.count);
    for (uint32_t i = 0; i < filtered->tally_count; i++) {
        const Tally *tally = &filtered->tallies[i];
        nodes[tally->stack].total += tally->weight;
        nodes[tally->stack].is_sampled = true;
    }
    for (uint32_t i = profile->stacks.count - 1; i != EMPTY_STACK; i--) {
        if (!nodes[i].is_sampled)
            continue;
        StackNode *caller = &nodes[profile->stacks.at[i].caller];
        caller->total += nodes[i].total;
        caller->is_sampled = true;
        nodes[i].next_sibling = caller->first_callee;
        caller->first_callee = i;
    }
    nodes[EMPTY_STACK].owner = NO_INDEX;
    return nodes;
}

static TopRow *row_of(Adder *self, uint32_t call) {
    vec_extend(&self->top->rows, call + 1);
    vec_extend(&self->on_stack, call + 1);
    return &self->top->rows.at[call];
}

static void enter(Adder *self, const Location *location, StackNode *node, uint32_t owner) {
    for (uint32_t depth = 0; depth < calls_in(&self->calls, location); depth++) {
        uint32_t call = calls_at(&self->calls, location, depth);
        if (call == NO_INDEX)
            continue;
        TopRow *row = row_of(self, call);
        row->total += self->on_stack.at[call]++ ? 0 : node->total;
        owner = self->invert && owner != NO_INDEX ? owner : call;
    }
    node->owner = owner;
}

static void leave(Adder *self, const Location *location) {
    for (uint32_t depth = 0; depth < calls_in(&self->calls, location); depth++) {
        uint32_t call = calls_at(&self->calls, location, depth);
        if (call != NO_INDEX)
            self->on_stack.at[call]--;
    }
}

static bool add_totals(Adder *self, const FilteredProfile *filtered, StackNode *nodes,
                       GError **error) {
    const uint32_t stacks_between_clocks = 1 << 14;
    const Profile *profile = filtered->profile;
    for (uint32_t stack = nodes[EMPTY_STACK].first_callee, entered = 0; stack != EMPTY_STACK;) {
        if (++entered % stacks_between_clocks == 0 && !query_has_time(filtered->query, error))
            return false;
        enter(self, profile_leaf(profile, stack), &nodes[stack],
              nodes[profile->stacks.at[stack].caller].owner);
        uint32_t next = nodes[stack].first_callee;
        for (; next == EMPTY_STACK && stack != EMPTY_STACK;
             stack = profile->stacks.at[stack].caller) {
            leave(self, profile_leaf(profile, stack));
            next = nodes[stack].next_sibling;
        }
        stack = next;
    }
    return true;
}

static bool add_profile(void *context, const FilteredProfile *filtered, GError **error) {
    Adder *self = context;
    calls_set_profile(&self->calls, filtered);
    g_autofree StackNode *nodes = link_stacks(filtered);
    if (!add_totals(self, filtered, nodes, error))
        return false;
    for (uint32_t i = 0; i < filtered->tally_count; i++) {
        const Tally *tally = &filtered->tallies[i];
        uint32_t owner = nodes[tally->stack].owner;
        TopRow *row = row_of(self, owner == NO_INDEX ? calls_of_hidden(&self->calls) : owner);
        row->total += owner == NO_INDEX ? tally->weight : 0;
        row->self += tally->weight;
        row->samples += tally->samples;
        row->latency += tally->latency;
    }
    return true;
}

bool totals_add_up(Top *top, Selection *selection, const Query *query, TreeKey key, bool by_family,
                   GError **error) {
    names_init(&top->names);
    CallTable calls = call_table_new();
    Adder self = {top, calls_new(&calls, &top->names, key, by_family), .invert = query->invert};
    bool added =
        query_run(selection, query, detail_for(key), add_profile, &self, &top->coverage, error);
    calls_clear(&self.calls);
    vec_clear(&self.on_stack);

    top->has_modules = key == BY_FUNCTION;
    vec_extend(&top->rows, calls.count);
    for (uint32_t i = 0; i < calls.count; i++) {
        top->rows.at[i].name = names_text(&top->names, calls.at[i].name);
        top->rows.at[i].module =
            top->has_modules ? names_text(&top->names, calls.at[i].module) : NULL;
    }
    top->rows.at[0] = top->rows.at[--top->rows.count]; /* the root's */
    call_table_clear(&calls);
    return added;
}
