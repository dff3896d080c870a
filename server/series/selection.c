#include "server/series/selection.h"

#include "decoder/base/error.h"
#include "storage/series/label_set.h"
#include "storage/series/rewrite.h"

static bool tags_pass(void *context, const Profile *profile, uint32_t tag_set, GError **error) {
    const SeriesSelection *self = context;
    TagSet set = profile->tag_sets.at[tag_set];
    bool passes = false;
    return tag_filter_test(self->tag_filter, &profile->names,
                           set.tag_count ? &profile->tags.at[set.first_tag] : NULL, set.tag_count,
                           &passes, error) &&
           passes;
}

static bool keeps_tag(void *context, const char *key) {
    const SeriesSelection *self = context;
    const Matches *filters = &self->query->samples.tags;
    for (uint32_t i = 0; i < filters->count; i++)
        if (g_str_equal(filters->at[i].key, key))
            return true;
    return self->division.keeps_tag && self->division.keeps_tag(self->division.context, key);
}

static const Profile *load(Selection *selection, unsigned index, Detail detail, GError **error) {
    SeriesSelection *self = (SeriesSelection *)selection;
    if (!self->reader || self->detail < detail) {
        g_clear_pointer(&self->reader, series_reader_free);
        self->detail = detail;
        self->reader = series_reader_new(
            self->plan, (SeriesView){detail, keeps_tag, tags_pass, .context = self});
    }
    return series_reader_load(self->reader, self->cells.at[index], error);
}

static GBytes *load_chunk(G_GNUC_UNUSED Selection *selection, G_GNUC_UNUSED unsigned position,
                          G_GNUC_UNUSED GError **error) {
    return NULL;
}

/* It is right only for a label that the series were divided by. */
static const char *label(Selection *selection, unsigned index, const char *key,
                         G_GNUC_UNUSED GError **error) {
    SeriesSelection *self = (SeriesSelection *)selection;
    uint32_t group = self->cells.at[index] / self->division.buckets;
    g_free(self->label);
    return self->label = label_set_value(self->chosen.at[self->exemplars.at[group]].labels, key);
}

static bool labels_match(void *context, const char *labels, GError **error) {
    const Matches *matches = context;
    for (uint32_t i = 0; i < matches->count; i++) {
        const Match *match = &matches->at[i];
        g_autofree char *value = label_set_value(labels, match->key);
        bool holds = g_str_equal(value, match->value);
        if ((match->pattern && !pattern_match(match->pattern, value, &holds, error)) ||
            holds == match->negated)
            return false;
    }
    return true;
}

static const char *required_service(const Matches *matches) {
    for (uint32_t i = 0; i < matches->count; i++)
        if (g_str_equal(matches->at[i].key, SERVICE_LABEL) && !matches->at[i].pattern &&
            !matches->at[i].negated)
            return matches->at[i].value;
    return NULL;
}

SeriesSelection *series_selection_new(Snapshot *snapshot, SeriesRange range, const Query *query,
                                      GError **error) {
    g_autoptr(SeriesSelection) self = g_new(SeriesSelection, 1);
    *self =
        (SeriesSelection){{0, load, load_chunk, label},       snapshot, query, range.from, range.to,
                          .tag_filter = tag_filter_new(query)};
    SeriesFilter filter = {range.from, range.to, required_service(range.matches), labels_match,
                           (Matches *)range.matches};
    return series_list(snapshot, &filter, &self->matching, error) ? g_steal_pointer(&self) : NULL;
}

static void end_division(SeriesSelection *self) {
    g_clear_pointer(&self->reader, series_reader_free);
    g_clear_pointer(&self->plan, series_plan_free);
    vec_clear(&self->chosen);
    vec_clear(&self->exemplars);
    vec_clear(&self->cells);
    self->selection.count = 0;
}

void series_selection_free(SeriesSelection *self) {
    end_division(self);
    row_list_clear_SeriesList(&self->matching);
    tag_filter_free(self->tag_filter);
    g_free(self->label);
    g_free(self);
}

/* The lowest is the default. */
static unsigned rank_of(const Series *series) {
    static const char *const preferred[] = {"cpu", "wall", "samples", "inuse_space", "alloc_space"};
    unsigned rank = 0;
    while (rank < G_N_ELEMENTS(preferred) && !g_str_equal(preferred[rank], series->event))
        rank++;
    return rank;
}

/* Where senders differ in an event's unit, the latest counts. */
static const Series *choose_event(const SeriesList *list, const char *event) {
    const Series *best = NULL;
    for (uint32_t i = 0; i < list->count; i++) {
        const Series *series = &list->at[i];
        if (event && !g_str_equal(series->event, event))
            continue;
        int order = best ? ORDER(rank_of(series), rank_of(best)) : -1;
        if (!order)
            order = strcmp(series->event, best->event);
        if (order < 0 || (!order && series->last > best->last))
            best = series;
    }
    return best;
}

static uint32_t *group_series(SeriesSelection *self) {
    uint32_t *groups = g_new(uint32_t, self->chosen.count);
    Names values;
    names_init(&values);
    IndexMap paths = {0}, numbers = {0};
    for (uint32_t i = 0; i < self->chosen.count; i++) {
        uint32_t path = NO_INDEX;
        for (char *const *key = self->division.by_labels; key && *key; key++) {
            g_autofree char *value = label_set_value(self->chosen.at[i].labels, *key);
            path = index_map_intern(&paths, path, names_add_string(&values, value),
                                    (uint32_t)paths.count);
        }
        groups[i] = index_map_intern(&numbers, path, 0, self->exemplars.count);
        if (groups[i] == self->exemplars.count)
            vec_push(&self->exemplars, i);
    }
    index_map_clear(&paths);
    index_map_clear(&numbers);
    names_clear(&values);
    return groups;
}

static bool needs_slices(const SeriesSelection *self) {
    const Matches *filters = &self->query->samples.tags;
    for (uint32_t i = 0; i < filters->count; i++)
        if (tag_is_in_slices_only(filters->at[i].key))
            return true;
    return false;
}

bool series_selection_divide(SeriesSelection *self, const char *event, SeriesDivision division,
                             GError **error) {
    end_division(self);
    const Series *example = choose_event(&self->matching, event);
    if (!example)
        return !self->matching.count ||
               fail(error, ERROR_BAD_PARAMETER, "event: there is no event called \"%s\"; try %s",
                    event, choose_event(&self->matching, NULL)->event);
    for (uint32_t i = 0; i < self->matching.count; i++)
        if (self->matching.at[i].event_key == example->event_key)
            vec_push(&self->chosen, self->matching.at[i]);
    self->division = division;
    self->division.buckets = division.edges ? division.buckets : 1;
    g_autofree uint32_t *groups = group_series(self);
    const int64_t whole[] = {self->from, self->to};
    SeriesCells cells = {self->chosen.at,
                         groups,
                         self->chosen.count,
                         self->exemplars.count,
                         division.edges ? division.edges : whole,
                         self->division.buckets,
                         needs_slices(self),
                         self->query->deadline};
    if (!(self->plan = series_plan(self->snapshot, &cells, error)))
        return false;
    for (uint32_t cell = 0; cell < cells.group_count * cells.buckets; cell++)
        if (series_plan_totals(self->plan, cell)->length)
            vec_push(&self->cells, cell);
    self->selection.count = self->cells.count;
    return true;
}
