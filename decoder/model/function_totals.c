#include "decoder/model/function_totals.h"

#include "decoder/base/pages.h"
#include "decoder/base/radix_sort.h"
#include "decoder/model/family.h"

/* The packed form only crosses a socket, and is never stored:
 *
 *     Header | FunctionTotal, ... | FamilyLink, ... | names
 *
 * The names are those of the families that no function is called, each ended by a zero byte. */
typedef struct {
    uint32_t row_count, link_count;
    uint64_t hottest; /* a function, or NO_INDEX; this wide to align the rows */
} Header;

/* A stack counts towards a name's total once, however often the name is on it. So each row of the
 * stacks lists only the names that none of its callers has. That is the same for every event, and
 * rows that list nothing are skipped. */
typedef struct {
    uint32_t first_new, new_count; /* in Adder.new_names */
    uint32_t nearest;              /* itself if it lists any, or else the nearest such caller */
    bool is_visited;               /* this and `weight` are for the current event */
    uint64_t weight;
} StackRow;

/* Names are numbered as in FunctionTotals.names. Functions that share one use the first's. */
typedef struct {
    const Profile *profile;
    uint32_t *name_of, *family_of; /* by function */
    uint32_t name_count;
    GString *family_names;

    StackRow *stacks;
    Vec(uint32_t) new_names;
    Vec(uint32_t) visited; /* stacks, callers first */
    uint32_t *row_of_name; /* an index into `rows` plus one, which may be of an earlier event */
    Vec(FunctionTotal) rows;
    uint32_t event, first_row;
} Adder;

static const char *function_name(const Profile *profile, uint32_t function) {
    return profile_text(profile, profile->functions.at[function].name);
}

static void merge_equal_names(Adder *self) {
    const Profile *profile = self->profile;
    g_autofree uint32_t *first = g_new(uint32_t, profile->names.entries.count);
    for (uint32_t i = profile->functions.count; i-- > 0;)
        first[profile->functions.at[i].name] = i;
    for (uint32_t i = 0; i < profile->functions.count; i++)
        self->name_of[i] = first[profile->functions.at[i].name];
}

/* Sets `family_of` to indices into `families`. */
static void find_families(Adder *self, Names *families) {
    for (uint32_t i = 0; i < self->profile->functions.count; i++) {
        if (self->name_of[i] != i) {
            self->family_of[i] = self->family_of[self->name_of[i]];
            continue;
        }
        const char *name = function_name(self->profile, i);
        g_autofree char *family = function_family(name);
        self->family_of[i] =
            g_str_equal(family, name) ? NO_INDEX : names_add_string(families, family);
    }
}

/* A family takes the number of the function that has its name, or else a new one. */
static void number_families(Adder *self, Names *families) {
    const Profile *profile = self->profile;
    uint32_t count = families->entries.count;
    g_autofree uint32_t *numbers = g_new(uint32_t, count);
    for (Name family = 0; family < count; family++)
        numbers[family] = NO_INDEX;
    for (uint32_t i = 0; count > 1 && i < profile->functions.count; i++) {
        Name family = names_copy(families, &profile->names, profile->functions.at[i].name);
        if (family < count)
            numbers[family] = self->name_of[i];
    }
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        Name family = self->family_of[i];
        if (family == NO_INDEX)
            continue;
        if (numbers[family] == NO_INDEX) {
            numbers[family] = self->name_count++;
            g_string_append_len(self->family_names, names_text(families, family),
                                (gssize)names_size(families, family) + 1);
        }
        self->family_of[i] = numbers[family] == self->name_of[i] ? NO_INDEX : numbers[family];
    }
}

static Adder adder_new(const Profile *outline) {
    Adder self = {outline,
                  .name_of = g_new(uint32_t, outline->functions.count),
                  .family_of = g_new(uint32_t, outline->functions.count),
                  .name_count = outline->functions.count,
                  .family_names = g_string_new(NULL),
                  .stacks = table_new(StackRow, outline->stacks.count)};
    merge_equal_names(&self);
    Names families;
    names_init(&families);
    find_families(&self, &families);
    number_families(&self, &families);
    names_clear(&families);
    self.row_of_name = g_new0(uint32_t, self.name_count);
    return self;
}

static void adder_clear(Adder *self) {
    g_free(self->name_of);
    g_free(self->family_of);
    g_string_free(self->family_names, TRUE);
    g_free(self->stacks);
    g_free(self->row_of_name);
    vec_clear(&self->new_names);
    vec_clear(&self->visited);
    vec_clear(&self->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Adder, adder_clear)

static uint32_t function_at(const Adder *self, const Location *location, uint32_t depth) {
    return self->profile->frames.at[location->first_frame + depth].function;
}

static void list_if_new(Adder *self, bool *is_on_path, uint32_t name) {
    if (name == NO_INDEX || is_on_path[name])
        return;
    vec_push(&self->new_names, name);
    is_on_path[name] = true;
}

/* An outline's stacks are in depth-first order, so each one's caller is on the path to the last. */
static void list_new_names(Adder *self) {
    const Profile *profile = self->profile;
    g_autofree bool *is_on_path = g_new0(bool, self->name_count);
    vec_reserve(&self->new_names, profile->stacks.count);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        uint32_t caller = profile->stacks.at[stack].caller;
        for (uint32_t left = stack - 1; left != caller; left = profile->stacks.at[left].caller)
            for (uint32_t i = 0; i < self->stacks[left].new_count; i++)
                is_on_path[self->new_names.at[self->stacks[left].first_new + i]] = false;

        StackRow *row = &self->stacks[stack];
        row->first_new = self->new_names.count;
        const Location *location = &profile->locations.at[profile->stacks.at[stack].location];
        for (uint32_t depth = 0; depth < location->frame_count; depth++) {
            uint32_t function = function_at(self, location, depth);
            list_if_new(self, is_on_path, self->name_of[function]);
            list_if_new(self, is_on_path, self->family_of[function]);
        }
        row->new_count = self->new_names.count - row->first_new;
        row->nearest = row->new_count ? stack : self->stacks[caller].nearest;
    }
}

static uint32_t nearest_caller(const Adder *self, uint32_t stack) {
    return self->stacks[self->profile->stacks.at[stack].caller].nearest;
}

static FunctionTotal *total_of(Adder *self, uint32_t name) {
    if (self->row_of_name[name] <= self->first_row)
        self->row_of_name[name] = 1 + vec_push(&self->rows, (FunctionTotal){self->event, name});
    return &self->rows.at[self->row_of_name[name] - 1];
}

static void add_tally(Adder *self, const Tally *tally) {
    const Location *leaf = profile_leaf(self->profile, tally->stack);
    if (!leaf)
        return;
    uint32_t function = function_at(self, leaf, leaf->frame_count - 1);
    total_of(self, self->name_of[function])->self += tally->weight;
    if (self->family_of[function] != NO_INDEX)
        total_of(self, self->family_of[function])->self += tally->weight;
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
            total_of(self, self->new_names.at[row->first_new + i])->total += row->weight;
        self->stacks[nearest_caller(self, stack)].weight += row->weight;
        row->weight = 0;
        row->is_visited = false;
    }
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
    for (; self->event < profile->events.count && self->rows.count <= limit; self->event++) {
        if (!profile->events.at[self->event].samples)
            continue;
        self->first_row = self->rows.count;
        for (uint32_t link = first[self->event]; link; link = next[link - 1])
            add_tally(self, &profile->tallies.at[link - 1]);
        add_visited_stacks(self);
    }
}

/* Of the default event's recorded names, the first by self weight, total weight and name. A row
 * may cover a whole family, so the self weights are added up again. */
static uint32_t find_hottest(const Adder *self) {
    const Profile *profile = self->profile;
    g_autofree uint64_t *weights = g_new0(uint64_t, profile->functions.count);
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        const Tally *tally = &profile->tallies.at[i];
        const Location *leaf = profile_leaf(profile, tally->stack);
        if (leaf && tally->event == profile->default_event)
            weights[self->name_of[function_at(self, leaf, leaf->frame_count - 1)]] += tally->weight;
    }
    const FunctionTotal *best = NULL;
    for (uint32_t i = 0; i < self->rows.count; i++) {
        const FunctionTotal *row = &self->rows.at[i];
        if (row->event != profile->default_event || row->name >= profile->functions.count)
            continue;
        int order = best ? ORDER(weights[row->name], weights[best->name]) : 1;
        if (!order)
            order = ORDER(row->total, best->total);
        if (!order)
            order = strcmp(function_name(profile, best->name), function_name(profile, row->name));
        if (order > 0)
            best = row;
    }
    return best ? best->name : NO_INDEX;
}

static uint64_t by_name(const void *row) {
    return ((const FunctionTotal *)row)->name;
}

static uint64_t by_falling_total(const void *row) {
    return ~((const FunctionTotal *)row)->total;
}

static uint64_t by_falling_self(const void *row) {
    return ~((const FunctionTotal *)row)->self;
}

static uint64_t by_event(const void *row) {
    return ((const FunctionTotal *)row)->event;
}

/* The last key counts most. */
static void sort_rows(Adder *self) {
    vec_radix_sort(&self->rows, by_name);
    vec_radix_sort(&self->rows, by_falling_total);
    vec_radix_sort(&self->rows, by_falling_self);
    vec_radix_sort(&self->rows, by_event);
}

GBytes *function_totals_add_up(const Profile *outline, uint32_t limit) {
    g_auto(Adder) self = adder_new(outline);
    list_new_names(&self);
    add_events(&self, limit);
    if (self.rows.count > limit)
        return NULL;
    sort_rows(&self);
    Vec(FamilyLink) links = {0};
    for (uint32_t i = 0; i < outline->functions.count; i++)
        if (self.name_of[i] == i && self.family_of[i] != NO_INDEX)
            vec_push(&links, (FamilyLink){i, self.family_of[i]});
    Header header = {self.rows.count, links.count, find_hottest(&self)};
    GString *packed = g_string_new_len((const char *)&header, sizeof header);
    g_string_append_len(packed, (const char *)self.rows.at,
                        (gssize)(self.rows.count * sizeof *self.rows.at));
    g_string_append_len(packed, (const char *)links.at, (gssize)(links.count * sizeof *links.at));
    vec_clear(&links);
    g_string_append_len(packed, self.family_names->str, (gssize)self.family_names->len);
    return g_string_free_to_bytes(packed);
}

/* A function adds at most one family, whose name is no longer than its own. */
static bool read_names(FunctionTotals *totals, const Profile *profile, const char *text,
                       const char *end) {
    size_t recorded_size = 0;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        vec_push(&totals->names, function_name(profile, i));
        recorded_size += names_size(&profile->names, profile->functions.at[i].name) + 1;
    }
    if ((size_t)(end - text) > recorded_size || (text < end && end[-1]))
        return false;
    for (; text < end; text += strlen(text) + 1) {
        if (totals->names.count / 2 >= profile->functions.count ||
            !text_is_clean(text, strlen(text)))
            return false;
        vec_push(&totals->names, text);
    }
    return true;
}

static bool are_possible(const FunctionTotals *totals, const Profile *profile) {
    for (uint32_t i = 0; i < totals->link_count; i++)
        if (totals->links[i].name >= profile->functions.count ||
            totals->links[i].family >= totals->names.count)
            return false;
    for (uint32_t i = 0; i < totals->row_count; i++) {
        const FunctionTotal *row = &totals->rows[i];
        if (row->event >= profile->events.count || (i && row->event < row[-1].event) ||
            row->name >= totals->names.count || row->self > row->total ||
            row->total > profile->events.at[row->event].weight)
            return false;
    }
    return true;
}

FunctionTotals *function_totals_unpack(GBytes *packed, const Profile *profile) {
    size_t size = 0;
    const void *data = g_bytes_get_data(packed, &size);
    const Header *header = data;
    if (size < sizeof *header ||
        size - sizeof *header < (uint64_t)header->row_count * sizeof(FunctionTotal) +
                                    (uint64_t)header->link_count * sizeof(FamilyLink) ||
        header->link_count > profile->functions.count ||
        (header->hottest != NO_INDEX && header->hottest >= profile->functions.count))
        return NULL;
    g_autoptr(FunctionTotals) totals = g_new0(FunctionTotals, 1);
    totals->rows = (const void *)(header + 1);
    totals->row_count = header->row_count;
    totals->link_count = header->link_count;
    totals->links = (const void *)(totals->rows + totals->row_count);
    totals->hottest =
        header->hottest == NO_INDEX ? NULL : function_name(profile, (uint32_t)header->hottest);
    const char *text = (const char *)(totals->links + totals->link_count);
    return read_names(totals, profile, text, (const char *)data + size) &&
                   are_possible(totals, profile)
               ? g_steal_pointer(&totals)
               : NULL;
}

void function_totals_free(FunctionTotals *totals) {
    vec_clear(&totals->names);
    g_free(totals);
}
