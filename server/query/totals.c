#include "server/query/totals.h"

#include "decoder/base/pages.h"
#include "server/query/calls.h"

/* A profile's stack, seen from its caller. */
typedef struct {
    uint64_t total;
    uint32_t first_callee, next_sibling; /* EMPTY_STACK where there is none */
    uint32_t owner;                      /* the call whose self weight it is, or NO_INDEX */
    bool is_sampled;                     /* it, or a stack below it */
} Fork;

typedef struct {
    Top *top;
    Calls calls;
    Vec(uint32_t) on_stack; /* by call: how often it is on the way to the stack in hand */
    bool invert;
} Adder;

static Fork *find_forks(const Slice *slice) {
    const Profile *profile = slice->profile;
    Fork *forks = table_new(Fork, profile->stacks.count);
    for (uint32_t i = 0; i < slice->tally_count; i++) {
        const Tally *tally = &slice->tallies[i];
        forks[tally->stack].total += tally->weight;
        forks[tally->stack].is_sampled = true;
    }
    for (uint32_t i = profile->stacks.count - 1; i != EMPTY_STACK; i--) {
        if (!forks[i].is_sampled)
            continue;
        Fork *caller = &forks[profile->stacks.at[i].caller];
        caller->total += forks[i].total;
        caller->is_sampled = true;
        forks[i].next_sibling = caller->first_callee;
        caller->first_callee = i;
    }
    forks[EMPTY_STACK].owner = NO_INDEX;
    return forks;
}

static TopRow *row_of(Adder *self, uint32_t call) {
    vec_extend(&self->top->rows, call + 1);
    vec_extend(&self->on_stack, call + 1);
    return &self->top->rows.at[call];
}

static void enter(Adder *self, const Location *location, Fork *fork, uint32_t owner) {
    for (uint32_t depth = 0; depth < calls_in(&self->calls, location); depth++) {
        uint32_t call = calls_at(&self->calls, location, depth);
        if (call == NO_INDEX)
            continue;
        TopRow *row = row_of(self, call);
        row->total += self->on_stack.at[call]++ ? 0 : fork->total;
        owner = self->invert && owner != NO_INDEX ? owner : call;
    }
    fork->owner = owner;
}

static void leave(Adder *self, const Location *location) {
    for (uint32_t depth = 0; depth < calls_in(&self->calls, location); depth++) {
        uint32_t call = calls_at(&self->calls, location, depth);
        if (call != NO_INDEX)
            self->on_stack.at[call]--;
    }
}

static bool add_totals(Adder *self, const Slice *slice, Fork *forks, GError **error) {
    const uint32_t stacks_between_clocks = 1 << 14;
    const Profile *profile = slice->profile;
    for (uint32_t stack = forks[EMPTY_STACK].first_callee, entered = 0; stack != EMPTY_STACK;) {
        if (++entered % stacks_between_clocks == 0 && !query_has_time(slice->query, error))
            return false;
        enter(self, profile_leaf(profile, stack), &forks[stack],
              forks[profile->stacks.at[stack].caller].owner);
        uint32_t next = forks[stack].first_callee;
        for (; next == EMPTY_STACK && stack != EMPTY_STACK;
             stack = profile->stacks.at[stack].caller) {
            leave(self, profile_leaf(profile, stack));
            next = forks[stack].next_sibling;
        }
        stack = next;
    }
    return true;
}

static bool add_slice(void *context, const Slice *slice, GError **error) {
    Adder *self = context;
    calls_turn_to(&self->calls, slice);
    g_autofree Fork *forks = find_forks(slice);
    if (!add_totals(self, slice, forks, error))
        return false;
    for (uint32_t i = 0; i < slice->tally_count; i++) {
        const Tally *tally = &slice->tallies[i];
        uint32_t owner = forks[tally->stack].owner;
        TopRow *row = row_of(self, owner == NO_INDEX ? calls_of_hidden(&self->calls) : owner);
        row->total += owner == NO_INDEX ? tally->weight : 0;
        row->self += tally->weight;
        row->samples += tally->samples;
        row->latency += tally->latency;
    }
    return true;
}

bool totals_add_up(Top *top, Selection *selection, const Query *query, TreeKey key,
                   GError **error) {
    g_autoptr(CallTree) tree = call_tree_new(); /* only for its calls and their names */
    Adder self = {top, {tree, {.key = key}}, .invert = query->invert};
    bool added =
        query_run(selection, query, detail_for(key), add_slice, &self, &top->coverage, error);
    calls_clear(&self.calls);
    vec_clear(&self.on_stack);

    top->has_modules = key == BY_FUNCTION;
    vec_extend(&top->rows, tree->calls.count);
    for (uint32_t i = 0; i < tree->calls.count; i++) {
        top->rows.at[i].name = names_text(&tree->names, tree->calls.at[i].name);
        top->rows.at[i].module =
            top->has_modules ? names_text(&tree->names, tree->calls.at[i].module) : NULL;
    }
    top->rows.at[0] = top->rows.at[--top->rows.count]; /* the root's */
    top->names = tree->names;
    tree->names = (Names){0};
    return added;
}
