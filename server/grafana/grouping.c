#include "server/grafana/grouping.h"

#include <math.h>

#include "decoder/base/error.h"
#include "decoder/base/hash.h"
#include "decoder/base/protobuf.h"
#include "server/grafana/selector.h"
#include "server/query/query.h"
#include "storage/series/rewrite.h"

enum {
    MAX_LINES = 100000,
    MAX_POINTS = 2000000, /* of all lines */
};

typedef struct {
    Grouping *lines;
    const Scope *scope;
    GroupingOptions options;
    uint32_t key_count;
    GHashTable *line_of_values; /* the values, joined by line breaks, to an index plus one */

    /* Of the current subset: */
    SeriesSelection *series;
    GPtrArray
        *group_labels; /* for each group, its keys' values, empty where it has no such label */
    IndexMap begun;    /* the pairs of a line and a group whose points exist */
} Builder;

static guint index_of(GHashTable *table, char **values, guint fresh) {
    char *joined = g_strjoinv("\n", values);
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(table, joined));
    g_hash_table_insert(table, joined, GUINT_TO_POINTER(known ? known : fresh + 1));
    return known ? known - 1 : fresh;
}

/* A flow's slices count where they start, so ten-second slices would give steps of fifteen seconds
 * one slice and two in turn. Their weight is therefore spread over the time that they cover, unless
 * one is much longer than the others. Steps that roll-ups can serve are too long to need it. */
static bool is_spread(const Builder *self, const CellTotals *totals) {
    int64_t step = self->options.step;
    return step && step < HOUR_MS && !self->options.for_average &&
           !series_plan_event(self->series->plan)->is_level && totals->slices &&
           totals->end > totals->start &&
           totals->end - totals->start <= step + 2 * (int64_t)(totals->length / totals->slices);
}

static void add_weight(const Builder *self, uint32_t line, uint32_t cell, uint64_t weight) {
    const CellTotals *totals = series_plan_totals(self->series->plan, cell);
    Point *points = self->lines->at[line].points;
    uint32_t bucket = cell % self->options.buckets;
    if (!is_spread(self, totals)) {
        uint64_t seconds = self->options.for_average ? MAX(totals->reported, 1) : 1;
        points[bucket].sum += (double)weight * (double)seconds;
        points[bucket].exists = true;
        return;
    }
    const int64_t *edges = self->series->division.edges;
    double given = 0, span = (double)(totals->end - totals->start);
    for (; bucket < self->options.buckets && edges[bucket] < totals->end; bucket++) {
        double covered = (double)(MIN(edges[bucket + 1], totals->end) - totals->start);
        double due = round((double)weight * (covered / span));
        points[bucket].sum += due - given;
        points[bucket].exists = true;
        given = due;
    }
}

/* A line is zero, and not absent, where its series reported without its tags. */
static void begin_points(const Builder *self, uint32_t line, uint32_t group) {
    const SeriesPlan *plan = self->series->plan;
    for (uint32_t bucket = 0; bucket < self->options.buckets; bucket++) {
        uint32_t cell = group * self->options.buckets + bucket;
        const CellTotals *totals = series_plan_totals(plan, cell);
        if (totals->length)
            add_weight(self, line, cell, 0);
        self->lines->at[line].points[bucket].divisor += series_plan_event(plan)->is_level
                                                            ? (double)totals->length / SECOND_MS
                                                            : (double)totals->slices;
    }
}

static bool add_to_line(Builder *self, char **values, uint32_t cell, uint64_t weight,
                        GError **error) {
    uint32_t buckets = self->options.buckets, group = cell / buckets;
    uint32_t line = index_of(self->line_of_values, values, self->lines->count);
    if (line == self->lines->count) {
        if (line >= MAX_LINES || (uint64_t)(line + 1) * buckets > MAX_POINTS)
            return fail(error, ERROR_BAD_SELECTION,
                        "the answer has more than %d lines or %d points; narrow the selector",
                        MAX_LINES, MAX_POINTS);
        vec_push(self->lines, (GroupLine){g_strdupv(values), g_new0(Point, buckets)});
    }
    uint32_t fresh = (uint32_t)self->begun.count;
    if (index_map_intern(&self->begun, line, group, fresh) == fresh)
        begin_points(self, line, group);
    add_weight(self, line, cell, weight);
    return true;
}

/* Of several values, the first in byte order. */
static const char *tag_called(const Profile *profile, uint32_t set, const char *name) {
    const Label *tags = profile_tags(profile, set);
    const char *first = "";
    for (uint32_t i = 0; i < profile->tag_sets.at[set].tag_count; i++) {
        const char *value = profile_text(profile, tags[i].value);
        if (*value && (!*first || strcmp(value, first) < 0) &&
            key_is_called(profile_text(profile, tags[i].key), name))
            first = value;
    }
    return first;
}

static bool add_profile(void *context, const FilteredProfile *filtered, GError **error) {
    Builder *self = context;
    uint32_t cell = self->series->cells.at[filtered->index];
    char **labels = self->group_labels->pdata[cell / self->options.buckets];
    g_autofree const char **values = g_new0(const char *, self->key_count + 1);
    g_autofree Tally *sums = sum_by_tag_set(filtered);
    for (uint32_t set = 0; set < filtered->profile->tag_sets.count; set++) {
        if (!sums[set].samples && !sums[set].weight)
            continue;
        for (uint32_t i = 0; i < self->key_count; i++)
            values[i] = *labels[i] || self->options.labels_only
                            ? labels[i]
                            : tag_called(filtered->profile, set, self->options.keys[i]);
        if (!add_to_line(self, (char **)values, cell, sums[set].weight, error))
            return false;
    }
    return true;
}

static bool add_totals(Builder *self, GError **error) {
    for (uint32_t i = 0; i < self->series->cells.count; i++) {
        uint32_t cell = self->series->cells.at[i];
        if (!add_to_line(self, self->group_labels->pdata[cell / self->options.buckets], cell,
                         series_plan_totals(self->series->plan, cell)->weight, error))
            return false;
    }
    return true;
}

/* Gives each series a group by its labels. True if one of the keys must be looked for in tags. */
static bool group_by_labels(Builder *self, uint32_t *groups) {
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(hash_string, g_str_equal, g_free, NULL);
    const SeriesList *list = &self->series->matching;
    bool lacks_label = false;
    for (uint32_t i = 0; i < list->count; i++) {
        g_auto(GStrv) values = g_new0(char *, self->key_count + 1);
        for (uint32_t k = 0; k < self->key_count; k++) {
            char *value = scope_label(self->scope, &list->at[i], self->options.keys[k]);
            lacks_label |= !value;
            values[k] = value ? value : g_strdup("");
        }
        groups[i] = index_of(numbers, values, self->group_labels->len);
        if (groups[i] == self->group_labels->len)
            g_ptr_array_add(self->group_labels, g_steal_pointer(&values));
    }
    return lacks_label && !self->options.labels_only;
}

static bool is_grouped_by(void *keys, const char *key) {
    for (char **name = keys; *name; name++)
        if (key_is_called(key, *name))
            return true;
    return false;
}

/* The blocks' indexes have the totals, so rows are read only for tags and call sites. */
static bool add_subset(Builder *self, Subset *subset, const int64_t *edges, GError **error) {
    g_autoptr(GPtrArray) group_labels = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autofree uint32_t *groups = g_new(uint32_t, subset->series->matching.count);
    self->series = subset->series;
    self->group_labels = group_labels;
    bool by_tags = group_by_labels(self, groups);
    SeriesDivision division = {.edges = edges,
                               .buckets = self->options.buckets,
                               .keeps_tag = by_tags ? is_grouped_by : NULL,
                               .context = (void *)self->options.keys,
                               .groups = groups,
                               .group_count = group_labels->len,
                               .needs = NEEDS_THREADS};
    for (uint32_t i = 0; by_tags && i < self->key_count; i++)
        division.needs_slices |= tag_is_in_slices_only(self->options.keys[i]);
    const SampleFilter *filter = &subset->query.samples;
    Coverage coverage = {0};
    bool is_added = series_selection_divide(subset->series, NULL, division, error) &&
                    (by_tags || filter->tags.count || filter->call_site
                         ? query_run(&subset->series->selection, &subset->query, DETAIL_FUNCTIONS,
                                     add_profile, self, &coverage, error)
                         : add_totals(self, error));
    coverage_clear(&coverage);
    index_map_clear(&self->begun);
    series_selection_reset(subset->series);
    return is_added;
}

static int by_values(const void *left, const void *right) {
    char *const *a = ((const GroupLine *)left)->values, *const *b =
                                                            ((const GroupLine *)right)->values;
    for (; *a && g_str_equal(*a, *b); a++)
        b++;
    return g_strcmp0(*a, *b);
}

bool grouping_build(Grouping *lines, Scope *scope, GroupingOptions options, GError **error) {
    g_autoptr(GHashTable) known = g_hash_table_new_full(hash_string, g_str_equal, g_free, NULL);
    options.buckets = options.step ? options.buckets : 1;
    g_autofree int64_t *edges =
        series_equal_steps(scope->request->from, scope->request->to, options.buckets);
    Builder self = {lines, scope, options, g_strv_length((char **)options.keys), known};
    for (uint32_t i = 0; i < scope->subsets.count; i++)
        if (!add_subset(&self, scope->subsets.at[i], edges, error))
            return false;
    vec_sort(lines, by_values);
    return true;
}

void grouping_clear(Grouping *lines) {
    for (uint32_t i = 0; i < lines->count; i++) {
        g_strfreev(lines->at[i].values);
        g_free(lines->at[i].points);
    }
    vec_clear(lines);
}

void line_put_labels(GString *out, const GroupLine *line, char *const *keys) {
    g_autoptr(GString) pair = g_string_new(NULL);
    for (uint32_t i = 0; keys[i]; i++) {
        if (!*line->values[i])
            continue;
        wire_put_text(pair, 1, keys[i]);
        wire_put_text(pair, 2, line->values[i]);
        wire_put_message(out, 1, pair);
    }
}
