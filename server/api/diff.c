#include "decoder/base/error.h"
#include "server/api/api.h"
#include "server/api/common/selection.h"
#include "server/export/diff_markdown.h"
#include "server/stats/compare.h"
#include "storage/catalog/summary.h"

#define PER_LABEL "per:"

enum {
    MOST_RUNS_LISTED = 50, /* a side; beyond it rows leave out each run's value */
    FEWEST_RUNS_ADVISED = 4
};

/* One side's profiles, as the archive describes them. */
typedef struct {
    Selected *selected;
    ProfileSummary *profiles;
    uint32_t count;
    double *divisors;
} Described;

static void described_clear(Described *side) {
    for (uint32_t i = 0; i < side->count; i++)
        profile_summary_clear(&side->profiles[i]);
    g_free(side->profiles);
    g_free(side->divisors);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Described, described_clear)

static bool read_divisor(const ProfileSummary *profile, const char *label, double *divisor,
                         GError **error) {
    const char *text = profile_summary_label(profile, label);
    char *end = NULL;
    *divisor = text ? g_ascii_strtod(text, &end) : 0;
    return (text && !*end && *divisor > 1e-30 && *divisor < 1e30) ||
           fail(error, ERROR_BAD_SELECTION,
                "measure: profile %s has no label \"%s\" that is a positive number", profile->id,
                label);
}

static bool describe_side(Described *side, const char *per_label, GError **error) {
    const ProfileRefs *refs = &side->selected->refs;
    side->count = refs->count;
    side->profiles = g_new0(ProfileSummary, refs->count);
    side->divisors = per_label ? g_new(double, refs->count) : NULL;
    for (uint32_t i = 0; i < refs->count; i++) {
        ProfileSummary *profile = &side->profiles[i];
        if (!snapshot_summary(side->selected->snapshot, refs->at[i], profile, error) ||
            (per_label && !read_divisor(profile, per_label, &side->divisors[i], error)))
            return false;
    }
    return true;
}

static json_t *values_of(const Runs *runs, uint32_t column) {
    json_t *values = json_array();
    for (uint32_t i = 0; i < runs->count; i++)
        json_array_append_new(values, json_real(run_value(&runs->at[i], column)));
    return values;
}

static json_t *change_to_json(const Comparison *comparison, const Change *change) {
    static const char *const verdicts[] = {"increase", "decrease", "noise", "unknown"};
    bool tested = change->verdict != VERDICT_UNKNOWN;
    json_t *row = json_pack("{ss* sf sf so so ss}", "name", *change->name ? change->name : NULL,
                            "before", change->before, "after", change->after, "low",
                            tested ? json_real(change->low) : json_null(), "high",
                            tested ? json_real(change->high) : json_null(), "verdict",
                            verdicts[change->verdict]);
    json_object_set_new(row, "base_weight", json_integer((json_int_t)change->base_weight));
    json_object_set_new(row, "weight", json_integer((json_int_t)change->weight));
    const Call *call = &comparison->tree->calls.at[change->column];
    if (call->recorded && call->recorded != call->name)
        json_object_set_new(row, "recorded_name",
                            json_string(names_text(&comparison->tree->names, call->recorded)));
    if (MAX(comparison->base.count, comparison->candidate.count) <= MOST_RUNS_LISTED) {
        json_object_set_new(row, "base_values", values_of(&comparison->base, change->column));
        json_object_set_new(row, "values", values_of(&comparison->candidate, change->column));
    }
    return row;
}

/* The runs' ids, or with a `label` its values, as the keys of an object. */
static json_t *set_of(const Described *side, const Runs *runs, const char *label) {
    json_t *set = json_object();
    for (uint32_t i = 0; i < runs->count; i++) {
        const ProfileSummary *profile = &side->profiles[runs->at[i].profile];
        json_object_set_new(set, label ? profile_summary_label(profile, label) : profile->id,
                            json_true());
    }
    return set;
}

static json_t *keys_of(json_t *set) {
    json_t *keys = json_array();
    for (void *each = json_object_iter(set); each; each = json_object_iter_next(set, each))
        json_array_append_new(keys, json_string(json_object_iter_key(each)));
    return keys;
}

/* How the runs recorded the event, as the keys of an object. `cycles:u` leaves out the kernel. */
static json_t *recorded_names(const Described *side, const char *event) {
    json_t *set = json_object();
    for (uint32_t i = 0; i < side->count; i++) {
        const ProfileSummary *profile = &side->profiles[i];
        for (uint32_t k = 0; k < profile->events.count; k++)
            if (!g_strcmp0(profile->events.at[k].name, event))
                json_object_set_new(set, profile->events.at[k].recorded_name, json_true());
    }
    return set;
}

static json_t *notes_on(const Comparison *comparison, const Described *base,
                        const Described *candidate, size_t in_both) {
    static const char *const should_agree[] = {"host", "arch", "kernel"};
    json_t *notes = json_array();
    const Coverage *before = &comparison->tree->base_coverage, *after = &comparison->tree->coverage;
    if (comparison->total.verdict == VERDICT_UNKNOWN)
        json_array_append_new(
            notes,
            json_string(
                "With one run on a side, change cannot be told from noise. Upload "
                "at least two runs of each build, better five, and select them all by a label."));
    else if (MIN(comparison->base.count, comparison->candidate.count) < FEWEST_RUNS_ADVISED)
        json_array_append_new(notes,
                              json_string("With so few runs, even a large change can pass for "
                                          "noise. Five or more of each build tell more."));
    for (size_t i = 0; i < G_N_ELEMENTS(should_agree); i++) {
        g_autoptr(json_t) left = set_of(base, &comparison->base, should_agree[i]);
        g_autoptr(json_t) right = set_of(candidate, &comparison->candidate, should_agree[i]);
        if (json_object_size(left) && json_object_size(right) && !json_equal(left, right))
            json_array_append_new(
                notes, json_sprintf("The two sides differ in their %s, which may explain a change.",
                                    should_agree[i]));
    }
    g_autoptr(json_t) base_names = recorded_names(base, before->event);
    g_autoptr(json_t) names = recorded_names(candidate, after->event);
    if (!g_str_equal(before->event, after->event))
        json_array_append_new(notes, json_string("The two sides are of different events."));
    else if (!json_equal(base_names, names))
        json_array_append_new(notes,
                              json_string("The two sides recorded the event with different "
                                          "modifiers or terms, which may explain a change."));
    if (before->skipped + after->skipped)
        json_array_append_new(notes, json_sprintf("Profiles left out for lack of the event: %u.",
                                                  before->skipped + after->skipped));
    if (in_both)
        json_array_append_new(notes,
                              json_sprintf("Profiles that are on both sides: %zu.", in_both));
    return notes;
}

static json_t *comparison_to_json(const Comparison *comparison, const Described *base,
                                  const Described *candidate, const char *measure, unsigned limit) {
    g_autoptr(json_t) base_ids = set_of(base, &comparison->base, NULL);
    g_autoptr(json_t) ids = set_of(candidate, &comparison->candidate, NULL);
    g_autoptr(json_t) either = json_copy(ids);
    json_object_update(either, base_ids);
    size_t in_both = json_object_size(ids) + json_object_size(base_ids) - json_object_size(either);
    json_t *rows = json_array();
    for (uint32_t i = 0; i < comparison->rows.count && (!limit || i < limit); i++)
        json_array_append_new(rows, change_to_json(comparison, &comparison->rows.at[i]));
    const Coverage *coverage = &comparison->tree->coverage;
    return json_pack("{ss ss ss si si si si so so so so so}", "event", coverage->event, "unit",
                     coverage->unit, "measure", measure, "base_runs", comparison->base.count,
                     "runs", comparison->candidate.count, "skipped",
                     coverage->skipped + comparison->tree->base_coverage.skipped, "functions",
                     comparison->rows.count, "notes",
                     notes_on(comparison, base, candidate, in_both), "base_profiles",
                     keys_of(base_ids), "candidate_profiles", keys_of(ids), "total",
                     change_to_json(comparison, &comparison->total), "rows", rows);
}

static Side side_of(const Described *side) {
    return (Side){&side->selected->selection, &side->selected->asked.query, side->divisors};
}

static json_t *compare_selected(Selected *selected, const char *measure, unsigned limit,
                                GError **error) {
    const char *per_label =
        g_str_has_prefix(measure, PER_LABEL) ? measure + strlen(PER_LABEL) : NULL;
    g_auto(Described) base = {.selected = selected->base};
    g_auto(Described) candidate = {.selected = selected};
    if (!describe_side(&base, per_label, error) || !describe_side(&candidate, per_label, error))
        return NULL;
    g_autoptr(Comparison) comparison =
        compare(side_of(&base), side_of(&candidate), g_str_equal(measure, "share"), error);
    return comparison ? comparison_to_json(comparison, &base, &candidate, measure, limit) : NULL;
}

static void link_parameter(GString *url, const char *key, const char *value) {
    g_string_append_printf(url, "%s=", key);
    g_string_append_uri_escaped(url, value, NULL, FALSE);
    g_string_append_c(url, '&');
}

/* The link names the runs by id, so that it still shows them when the labels select others. */
static void add_dashboard_link(const Request *request, json_t *diff) {
    static const char *const lists[][2] = {{"base_profiles", "base.profile"},
                                           {"candidate_profiles", "profile"}};
    g_autoptr(GString) url = g_string_new(request->base_url);
    g_string_append(url, "/compare?");
    for (size_t side = 0; side < G_N_ELEMENTS(lists); side++) {
        const json_t *ids = json_object_get(diff, lists[side][0]);
        if (json_array_size(ids) > MOST_RUNS_LISTED)
            return;
        for (size_t i = 0; i < json_array_size(ids); i++)
            link_parameter(url, lists[side][1], json_string_value(json_array_get(ids, i)));
    }
    link_parameter(url, "event", json_string_value(json_object_get(diff, "event")));
    link_parameter(url, "measure", json_string_value(json_object_get(diff, "measure")));
    json_object_set_new(diff, "url", json_stringn(url->str, url->len - 1));
}

bool api_diff(Request *request, GError **error) {
    const char *measure = "absolute", *format = "json";
    unsigned limit = 0;
    if (!request_text(request, "measure", &measure, error) ||
        !request_text(request, "format", &format, error) ||
        !request_number(request, "limit", 0, INT_MAX, &limit, error))
        return false;
    bool per_label = g_str_has_prefix(measure, PER_LABEL) && measure[strlen(PER_LABEL)];
    if (!per_label && !g_str_equal(measure, "absolute") && !g_str_equal(measure, "share"))
        return fail(error, ERROR_BAD_PARAMETER,
                    "measure: \"%s\" is not absolute, share or per:LABEL", measure);
    bool as_json = g_str_equal(format, "json");
    if (!as_json && !g_str_equal(format, "markdown"))
        return fail(error, ERROR_BAD_PARAMETER, "format: \"%s\" is neither json nor markdown",
                    format);
    g_autoptr(Selected) selected = select_for_comparison(request, error);
    if (selected && !selected->base)
        return fail(error, ERROR_BAD_PARAMETER,
                    "base.match: select the baseline with it, or with base.profile");
    g_autoptr(json_t) diff =
        selected ? compare_selected(selected, measure, as_json ? limit : 0, error) : NULL;
    if (!diff)
        return false;
    add_dashboard_link(request, diff);
    if (as_json)
        return reply_json(request, MHD_HTTP_OK, json_incref(diff));
    reply_text(request, MHD_HTTP_OK, "text/markdown; charset=utf-8", diff_to_markdown(diff));
    reply_as_download(request, "inline", "diff.md");
    return true;
}
