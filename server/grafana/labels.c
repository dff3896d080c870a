/* The lists that a query editor offers: profile types, labels and their values. */
#include "decoder/base/error.h"
#include "decoder/base/protobuf.h"
#include "server/grafana/answers.h"
#include "server/grafana/grouping.h"
#include "server/grafana/selector.h"
#include "server/query/query.h"
#include "storage/series/label_set.h"

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool answer_profile_types(QuerierCall call, GString *out, GError **error) {
    static const unsigned fields[] = {2, 4, 5, 6, 7}; /* of the id's parts */
    g_autoptr(Scope) scope =
        scope_new(call.request, call.snapshot, call.namer, call.deadline, error);
    if (!scope)
        return false;
    g_autoptr(GString) type = g_string_new(NULL);
    vec_sort(&scope->type_ids, by_text);
    for (uint32_t i = 0; i < scope->type_ids.count; i++) {
        g_auto(GStrv) parts = g_strsplit(scope->type_ids.at[i], ":", G_N_ELEMENTS(fields));
        wire_put_text(type, 1, scope->type_ids.at[i]);
        for (size_t k = 0; k < G_N_ELEMENTS(fields); k++)
            wire_put_text(type, fields[k], parts[k]);
        wire_put_message(out, 1, type);
    }
    return true;
}

/* Distinct keys, as the client is to name them. */
typedef struct {
    const QuerierRequest *request;
    Names names;
} KeySet;

static KeySet key_set_new(const QuerierRequest *request) {
    KeySet set = {request};
    names_init(&set.names);
    return set;
}

static void key_set_clear(KeySet *set) {
    names_clear(&set->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeySet, key_set_clear)

static void key_set_add(KeySet *set, const char *key) {
    g_autofree char *plain = key_in_plain_form(key);
    names_add_string(&set->names, set->request->takes_any_key ? key : plain);
}

/* The caller frees the array, but not its strings. */
static char **key_set_sorted(const KeySet *set) {
    uint32_t count = set->names.entries.count - 1; /* the first is empty */
    const char **keys = g_new0(const char *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = names_text(&set->names, i + 1);
    qsort(keys, count, sizeof *keys, by_text);
    return (char **)keys;
}

static void add_label_keys(KeySet *set, const char *labels) {
    for (LabelText label; label_set_next(&labels, &label);) {
        g_autofree char *key = g_strndup(label.key, label.key_size);
        key_set_add(set, g_str_equal(key, SERVICE_LABEL) ? SERVICE_KEY : key);
    }
}

static void add_type_keys(KeySet *set) {
    key_set_add(set, KIND_KEY);
    key_set_add(set, TYPE_KEY);
}

/* Notes each key and keeps none, so that no number of values can make the profile large. */
static bool note_tag(void *set, const char *key) {
    key_set_add(set, key);
    return false;
}

typedef struct {
    KeySet *set;
    bool has_samples;
} TagSearch;

/* A profile has only the tags that its query filters by, which note_tag is not asked about. */
static bool note_profile(void *context, const FilteredProfile *filtered,
                         G_GNUC_UNUSED GError **error) {
    TagSearch *search = context;
    const Profile *profile = filtered->profile;
    search->has_samples |= filtered->tally_count > 0;
    for (uint32_t i = 0; i < profile->tags.count; i++)
        key_set_add(search->set, profile_text(profile, profile->tags.at[i].key));
    return true;
}

static bool add_subset_keys(KeySet *set, Subset *subset, GError **error) {
    SeriesDivision division = {.keeps_tag = note_tag, .context = set, .needs = NEEDS_THREADS};
    TagSearch search = {set};
    Coverage coverage = {0};
    bool is_read = series_selection_divide(subset->series, NULL, division, error) &&
                   query_run(&subset->series->selection, &subset->query, DETAIL_FUNCTIONS,
                             note_profile, &search, &coverage, error);
    coverage_clear(&coverage);
    series_selection_reset(subset->series);
    if (!search.has_samples && subset->query.samples.tags.count)
        return is_read;
    add_type_keys(set);
    for (uint32_t i = 0; i < subset->series->matching.count; i++)
        add_label_keys(set, subset->series->matching.at[i].labels);
    return is_read;
}

bool answer_label_names(QuerierCall call, GString *out, GError **error) {
    g_autoptr(Scope) scope =
        scope_new(call.request, call.snapshot, call.namer, call.deadline, error);
    g_auto(KeySet) set = key_set_new(call.request);
    if (!scope)
        return false;
    for (uint32_t i = 0; i < scope->subsets.count; i++)
        if (!add_subset_keys(&set, scope->subsets.at[i], error))
            return false;
    g_autofree char **keys = key_set_sorted(&set);
    for (char **key = keys; *key; key++)
        wire_put_text(out, 1, *key);
    return true;
}

bool answer_label_values(QuerierCall call, GString *out, GError **error) {
    char **keys = call.request->keys;
    if (g_strv_length(keys) != 1)
        return fail(error, ERROR_BAD_PARAMETER, "name: give one label's name");
    g_autoptr(Scope) scope =
        scope_new(call.request, call.snapshot, call.namer, call.deadline, error);
    g_auto(Grouping) lines = {0};
    if (!scope || !grouping_build(&lines, scope, (GroupingOptions){keys}, error))
        return false;
    for (uint32_t i = 0; i < lines.count; i++)
        if (*lines.at[i].values[0])
            wire_put_text(out, 1, lines.at[i].values[0]);
    return true;
}

/* Without labelNames, it gives every label and no tag. */
bool answer_series(QuerierCall call, GString *out, GError **error) {
    g_autoptr(Scope) scope =
        scope_new(call.request, call.snapshot, call.namer, call.deadline, error);
    g_auto(KeySet) set = key_set_new(call.request);
    if (!scope)
        return false;
    bool wants_all = !*call.request->keys;
    for (char **key = call.request->keys; *key; key++)
        names_add_string(&set.names, *key);
    for (uint32_t i = 0; wants_all && i < scope->subsets.count; i++) {
        const SeriesList *list = &scope->subsets.at[i]->series->matching;
        add_type_keys(&set);
        for (uint32_t k = 0; k < list->count; k++)
            add_label_keys(&set, list->at[k].labels);
    }
    g_autofree char **keys = key_set_sorted(&set);
    if (g_strv_length(keys) > 4 * MAX_GROUP_KEYS)
        return fail(error, ERROR_BAD_SELECTION,
                    "the series have more than %d different labels; give labelNames",
                    4 * MAX_GROUP_KEYS);
    g_autoptr(GString) labels = g_string_new(NULL);
    g_auto(Grouping) lines = {0};
    if (!grouping_build(&lines, scope, (GroupingOptions){keys, .labels_only = wants_all}, error))
        return false;
    for (uint32_t i = 0; i < lines.count; i++) {
        line_put_labels(labels, &lines.at[i], keys);
        wire_put_message(out, 2, labels);
    }
    return true;
}
