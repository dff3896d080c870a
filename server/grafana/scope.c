#include "server/grafana/scope.h"

#include "server/grafana/profile_type.h"
#include "server/grafana/selector.h"
#include "storage/series/label_set.h"

const char *scope_profile_type(const Scope *self, const Series *series) {
    return self->type_ids.at[index_map_find(&self->type_of_event, series->event_key, 0)];
}

char *scope_label(const Scope *self, const Series *series, const char *name) {
    const char *type = scope_profile_type(self, series);
    if (g_str_equal(name, SERVICE_KEY))
        return g_strdup(series->service);
    if (g_str_equal(name, TYPE_KEY))
        return g_strdup(type);
    if (g_str_equal(name, KIND_KEY))
        return g_strndup(type, strcspn(type, ":"));
    LabelText label, found = {0};
    for (const char *labels = series->labels; label_set_next(&labels, &label);) {
        if (label.key_size != strlen(name))
            continue;
        g_autofree char *key = g_strndup(label.key, label.key_size);
        if (g_str_equal(key, name) || (!found.key && key_is_called(key, name)))
            found = label;
    }
    return g_strndup(found.value, found.value_size);
}

static bool holds(const Match *match, const char *value, bool *result, GError **error) {
    *result = g_str_equal(value, match->value);
    if (match->pattern && !pattern_match(match->pattern, value, result, error))
        return false;
    *result = *result != match->negated;
    return true;
}

/* The sets of matchers here have a bit for each. */
G_STATIC_ASSERT(MAX_MATCHES <= 32);

/* Whether the series' labels pass, and which matchers are left for its tags. */
static bool test_labels(const Scope *self, const Series *series, bool *passes, uint32_t *left,
                        GError **error) {
    const QuerierRequest *request = self->request;
    *passes =
        !request->profile_type || g_str_equal(profile_type_in_usual_form(request->profile_type),
                                              scope_profile_type(self, series));
    for (uint32_t i = 0; *passes && i < request->matches.count; i++) {
        g_autofree char *value = scope_label(self, series, request->matches.at[i].key);
        *left |= (uint32_t)!value << i;
        if (value && !holds(&request->matches.at[i], value, passes, error))
            return false;
    }
    return deadline_check(self->deadline, error);
}

/* A matcher that holds for an absent key can filter the tags of every series, and so need not
 * separate those that have it as a label. */
static bool find_separating(const Matches *matches, uint32_t *separating, GError **error) {
    for (uint32_t i = 0; i < matches->count; i++) {
        bool holds_if_absent = false;
        if (!holds(&matches->at[i], "", &holds_if_absent, error))
            return false;
        *separating |= (uint32_t)!holds_if_absent << i;
    }
    return true;
}

static Subset *subset_new(const Scope *self, Snapshot *snapshot, Namer *namer) {
    const QuerierRequest *request = self->request;
    Subset *subset = g_new(Subset, 1);
    subset->query = (Query){.samples.call_site = request->call_site, .deadline = self->deadline};
    subset->series = series_selection_empty(
        snapshot, namer, (SeriesRange){.from = request->from, .to = request->to}, &subset->query);
    return subset;
}

static bool find_subsets(Scope *self, Snapshot *snapshot, Namer *namer, GError **error) {
    const Matches *matches = &self->request->matches;
    g_autofree uint32_t *for_tags = g_new0(uint32_t, self->listed.count); /* by subset */
    IndexMap subsets = {0};
    uint32_t separating = 0;
    bool is_sound = find_separating(matches, &separating, error);
    for (uint32_t i = 0; is_sound && i < self->listed.count; i++) {
        const Series *series = &self->listed.at[i];
        uint32_t left = 0;
        bool passes = false;
        if (!(is_sound = test_labels(self, series, &passes, &left, error)) || !passes)
            continue;
        uint32_t index =
            index_map_intern(&subsets, series->event_key, left & separating, self->subsets.count);
        if (index == self->subsets.count)
            vec_push(&self->subsets, subset_new(self, snapshot, namer));
        vec_push(&self->subsets.at[index]->series->matching, *series);
        for_tags[index] |= left;
    }
    for (uint32_t i = 0; i < self->subsets.count; i++)
        for (uint32_t k = 0; k < matches->count; k++)
            if (for_tags[i] >> k & 1)
                vec_push(&self->subsets.at[i]->query.samples.tags, matches->at[k]);
    index_map_clear(&subsets);
    return is_sound;
}

static const char *required_service(const Matches *matches) {
    for (uint32_t i = 0; i < matches->count; i++) {
        const Match *match = &matches->at[i];
        if (g_str_equal(match->key, SERVICE_KEY) && !match->pattern && !match->negated)
            return match->value;
    }
    return NULL;
}

Scope *scope_new(const QuerierRequest *request, Snapshot *snapshot, Namer *namer,
                 Deadline *deadline, GError **error) {
    g_autoptr(Scope) self = g_new(Scope, 1);
    *self = (Scope){request, deadline};
    SeriesFilter filter = {request->from, request->to, required_service(&request->matches)};
    if (!series_list(snapshot, &filter, &self->listed, error))
        return NULL;
    for (uint32_t i = 0; i < self->listed.count; i++) {
        const Series *series = &self->listed.at[i];
        uint32_t fresh = self->type_ids.count;
        if (index_map_intern(&self->type_of_event, series->event_key, 0, fresh) == fresh)
            vec_push(&self->type_ids, profile_type_of(series));
    }
    return find_subsets(self, snapshot, namer, error) ? g_steal_pointer(&self) : NULL;
}

void scope_free(Scope *self) {
    for (uint32_t i = 0; i < self->subsets.count; i++) {
        g_autofree Subset *subset = self->subsets.at[i];
        series_selection_free(subset->series);
        vec_clear(&subset->query.samples.tags);
    }
    for (uint32_t i = 0; i < self->type_ids.count; i++)
        g_free(self->type_ids.at[i]);
    vec_clear(&self->subsets);
    vec_clear(&self->type_ids);
    index_map_clear(&self->type_of_event);
    row_list_clear_SeriesList(&self->listed);
    g_free(self);
}
