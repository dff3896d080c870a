#include "server/query/top.h"

#include "decoder/base/error.h"
#include "server/query/groupings.h"
#include "server/query/totals.h"

enum {
    USUAL_CACHE_LINE = 64
};

typedef struct {
    Top *top;
    const Grouping *grouping;
    const Profile *profile;
    uint64_t cache_line;
    IndexMap rows_by_key; /* for one profile */
    GString *name;
} Grouper;

/* Rows are indexed by their name. */
static TopRow *row_of(Grouper *self, uint64_t key) {
    Top *top = self->top;
    uint32_t index = index_map_find(&self->rows_by_key, key, 0);
    if (index == NO_INDEX) {
        self->grouping->name(self->profile, key, self->name);
        index = index_map_intern(&self->rows_by_key, key, 0,
                                 names_add(&top->names, self->name->str, self->name->len));
        vec_extend(&top->rows, index + 1);
        top->rows.at[index].name = names_text(&top->names, index);
    }
    return &top->rows.at[index];
}

static void add_to_row(TopRow *row, uint64_t samples, uint64_t weight, uint64_t latency) {
    row->samples += samples;
    row->total = row->self += weight;
    row->latency += latency;
}

static void group_sample(void *context, const SampleChunk *chunk, uint32_t index) {
    Grouper *self = context;
    uint64_t key = 0;
    if (self->grouping->sample_key(&(SampleView){chunk, index, self->cache_line}, &key))
        add_to_row(row_of(self, key), 1, chunk->column[COLUMN_WEIGHT][index],
                   chunk->column[COLUMN_LATENCY][index]);
}

static bool group_profile(void *context, const FilteredProfile *filtered, GError **error) {
    Grouper *self = context;
    self->profile = filtered->profile;
    json_int_t line = json_integer_value(
        json_object_get(json_object_get(filtered->profile->details, "machine"), "cache_line"));
    self->cache_line = line > 0 ? (uint64_t)line : USUAL_CACHE_LINE;
    index_map_clear(&self->rows_by_key);
    if (self->grouping->sample_key) {
        uint32_t columns = self->grouping->columns | 1 << COLUMN_WEIGHT | 1 << COLUMN_LATENCY;
        return visit_samples(filtered, columns, group_sample, self, error);
    }
    for (uint32_t i = 0; i < filtered->tally_count; i++) {
        const Tally *tally = &filtered->tallies[i];
        add_to_row(row_of(self, tally->thread), tally->samples, tally->weight, tally->latency);
    }
    return true;
}

static bool group_samples(Top *top, Selection *selection, const Query *query,
                          const Grouping *grouping, GError **error) {
    names_init(&top->names);
    g_autoptr(GString) name = g_string_new(NULL);
    Grouper grouper = {.top = top, .grouping = grouping, .name = name};
    bool grouped = query_run(selection, query, DETAIL_FUNCTIONS, group_profile, &grouper,
                             &top->coverage, error);
    index_map_clear(&grouper.rows_by_key);
    if (top->rows.count && !top->rows.at[NO_NAME].name) /* no group has the empty name */
        top->rows.at[NO_NAME] = top->rows.at[--top->rows.count];
    return grouped;
}

static int by_self(const void *left, const void *right) {
    const TopRow *a = left, *b = right;
    int order = ORDER(b->self, a->self);
    if (!order)
        order = ORDER(b->total, a->total);
    if (!order)
        order = strcmp(a->name, b->name);
    return order ? order : g_strcmp0(a->module, b->module);
}

Top *top_build(Selection *selection, const Query *query, const char *by, GError **error) {
    const Grouping *grouping = grouping_named(by, error);
    if (!grouping)
        return NULL;
    g_autoptr(Top) top = g_new0(Top, 1);
    if (grouping->name ? !group_samples(top, selection, query, grouping, error)
                       : !totals_add_up(top, selection, query, grouping->tree_key, error))
        return NULL;
    vec_sort(&top->rows, by_self);
    return g_steal_pointer(&top);
}

void top_divide(Top *top, const Top *divisor) {
    /* The divisor's names and modules get the indices by which its rows are found. */
    Names names;
    names_init(&names);
    IndexMap rows = {0};
    for (uint32_t i = 0; i < divisor->rows.count; i++) {
        const TopRow *row = &divisor->rows.at[i];
        Name name = names_add_string(&names, row->name);
        index_map_intern(&rows, name, names_add_string(&names, row->module), i);
    }
    for (uint32_t i = 0; i < top->rows.count; i++) {
        TopRow *row = &top->rows.at[i];
        Name name = names_add_string(&names, row->name);
        uint32_t match = index_map_find(&rows, name, names_add_string(&names, row->module));
        row->divisor = match == NO_INDEX ? NULL : &divisor->rows.at[match];
    }
    index_map_clear(&rows);
    names_clear(&names);
}

void top_free(Top *top) {
    coverage_clear(&top->coverage);
    names_clear(&top->names);
    vec_clear(&top->rows);
    g_free(top);
}
