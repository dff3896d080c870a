#include "decoder/model/function_totals.h"

#include "decoder/base/pages.h"

/* A stack counts towards a function's total once, however often the function is on it. So each row
 * of the stacks lists only the functions that none of its callers has. That is the same for every
 * event, and rows that list nothing are skipped. */
typedef struct {
    uint32_t first_new, new_count; /* in Adder.new_functions */
    uint32_t nearest;              /* itself if it lists any, or else the nearest such caller */
    bool is_visited;               /* this and `weight` are for the current event */
    uint64_t weight;
} StackRow;

typedef struct {
    const Profile *profile;
    uint32_t *first_with_name; /* by function */
    StackRow *stacks;
    Vec(uint32_t) new_functions;
    Vec(uint32_t) visited; /* stacks, callers first */
    uint32_t
        *row_of_function; /* an index into `totals` plus one, which may be of an earlier event */
    FunctionTotals *totals;
    uint32_t event, first_row;
} Adder;

static uint32_t *merge_namesakes(const Profile *profile) {
    uint32_t *first = g_new(uint32_t, profile->functions.count);
    g_autofree uint32_t *by_name = g_new(uint32_t, profile->names.entries.count);
    for (uint32_t i = profile->functions.count; i-- > 0;)
        by_name[profile->functions.at[i].name] = i;
    for (uint32_t i = 0; i < profile->functions.count; i++)
        first[i] = by_name[profile->functions.at[i].name];
    return first;
}

static uint32_t function_at(const Adder *self, const Location *location, uint32_t depth) {
    return self->first_with_name[self->profile->frames.at[location->first_frame + depth].function];
}

/* An outline's stacks are in depth-first order, so each one's caller is on the path to the last. */
static void list_new_functions(Adder *self) {
    const Profile *profile = self->profile;
    g_autofree bool *is_on_path = g_new0(bool, profile->functions.count);
    vec_reserve(&self->new_functions, profile->stacks.count);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        uint32_t caller = profile->stacks.at[stack].caller;
        for (uint32_t left = stack - 1; left != caller; left = profile->stacks.at[left].caller)
            for (uint32_t i = 0; i < self->stacks[left].new_count; i++)
                is_on_path[self->new_functions.at[self->stacks[left].first_new + i]] = false;

        StackRow *row = &self->stacks[stack];
        row->first_new = self->new_functions.count;
        const Location *location = &profile->locations.at[profile->stacks.at[stack].location];
        for (uint32_t depth = 0; depth < location->frame_count; depth++) {
            uint32_t function = function_at(self, location, depth);
            if (!is_on_path[function])
                vec_push(&self->new_functions, function);
            is_on_path[function] = true;
        }
        row->new_count = self->new_functions.count - row->first_new;
        row->nearest = row->new_count ? stack : self->stacks[caller].nearest;
    }
}

static uint32_t nearest_caller(const Adder *self, uint32_t stack) {
    return self->stacks[self->profile->stacks.at[stack].caller].nearest;
}

static FunctionTotal *total_of(Adder *self, uint32_t function) {
    if (self->row_of_function[function] <= self->first_row)
        self->row_of_function[function] =
            1 + vec_push(self->totals, (FunctionTotal){self->event, function});
    return &self->totals->at[self->row_of_function[function] - 1];
}

static void add_tally(Adder *self, const Tally *tally) {
    const Location *leaf = profile_leaf(self->profile, tally->stack);
    if (!leaf)
        return;
    total_of(self, function_at(self, leaf, leaf->frame_count - 1))->self += tally->weight;
    uint32_t stack = self->stacks[tally->stack].nearest, first = self->visited.count;
    self->stacks[stack].weight += tally->weight;
    for (; stack != EMPTY_STACK && !self->stacks[stack].is_visited;
         stack = nearest_caller(self, stack)) {
        self->stacks[stack].is_visited = true;
        vec_push(&self->visited, stack);
    }
    for (uint32_t *visited = self->visited.at, end = self->visited.count; first + 1 < end;
         first++) {
        uint32_t callee = visited[first];
        visited[first] = visited[--end];
        visited[end] = callee;
    }
}

static void add_visited_stacks(Adder *self) {
    while (self->visited.count) {
        uint32_t stack = self->visited.at[--self->visited.count];
        StackRow *row = &self->stacks[stack];
        for (uint32_t i = 0; i < row->new_count; i++)
            total_of(self, self->new_functions.at[row->first_new + i])->total += row->weight;
        self->stacks[nearest_caller(self, stack)].weight += row->weight;
        row->weight = 0;
        row->is_visited = false;
    }
}

static int by_event_and_self(const void *left, const void *right, void *context) {
    const Profile *profile = context;
    const FunctionTotal *a = left, *b = right;
    if (a->event != b->event)
        return ORDER(a->event, b->event);
    if (a->self != b->self || a->total != b->total)
        return a->self != b->self ? ORDER(b->self, a->self) : ORDER(b->total, a->total);
    return strcmp(profile_text(profile, profile->functions.at[a->function].name),
                  profile_text(profile, profile->functions.at[b->function].name));
}

static void add_events(Adder *self, uint32_t limit) {
    const Profile *profile = self->profile;
    /* A list of tallies for each event, of indices plus one. */
    g_autofree uint32_t *first = g_new0(uint32_t, profile->events.count);
    g_autofree uint32_t *next = g_new(uint32_t, profile->tallies.count);
    for (uint32_t i = profile->tallies.count; i-- > 0;) {
        next[i] = first[profile->tallies.at[i].event];
        first[profile->tallies.at[i].event] = i + 1;
    }
    for (; self->event < profile->events.count && self->totals->count <= limit; self->event++) {
        if (!profile->events.at[self->event].samples)
            continue;
        self->first_row = self->totals->count;
        for (uint32_t link = first[self->event]; link; link = next[link - 1])
            add_tally(self, &profile->tallies.at[link - 1]);
        add_visited_stacks(self);
    }
}

bool function_totals_add_up(const Profile *outline, uint32_t limit, FunctionTotals *totals) {
    g_autofree uint32_t *first_with_name = merge_namesakes(outline);
    g_autofree uint32_t *row_of_function = g_new0(uint32_t, outline->functions.count);
    g_autofree StackRow *stacks = table_new(StackRow, outline->stacks.count);
    Adder self = {outline, first_with_name, stacks, .row_of_function = row_of_function,
                  .totals = totals};
    list_new_functions(&self);
    add_events(&self, limit);
    vec_clear(&self.new_functions);
    vec_clear(&self.visited);
    if (totals->count > limit)
        return false;
    if (totals->count)
        qsort_r(totals->at, totals->count, sizeof *totals->at, by_event_and_self, (void *)outline);
    return true;
}
