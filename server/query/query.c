#include "server/query/query.h"

#include "decoder/base/error.h"
#include "server/base/time_json.h"

void coverage_clear(Coverage *coverage) {
    g_clear_pointer(&coverage->event, g_free);
    g_clear_pointer(&coverage->unit, g_free);
}

void coverage_of_series(Coverage *coverage, const SeriesFacts *facts) {
    coverage->event = g_strdup(facts->event);
    coverage->unit = g_strdup(facts->unit);
    coverage->skipped = facts->skipped;
    coverage->is_series = true;
    coverage->series = *facts;
    coverage->series.event = coverage->series.unit = NULL;
}

json_t *coverage_to_json(const Coverage *coverage) {
    const SeriesFacts *facts = &coverage->series;
    json_t *object = json_pack(
        "{ss? ss? si si sI sI}", "event", coverage->event, "unit", coverage->unit, "profiles",
        coverage->is_series ? facts->series : coverage->profiles, "skipped", coverage->skipped,
        "samples", (json_int_t)coverage->samples, "weight", (json_int_t)coverage->weight);
    if (coverage->is_series)
        json_object_update_new(object, json_pack("{sb sI so so}", "average", facts->is_level,
                                                 "slices", (json_int_t)facts->slices, "from",
                                                 time_to_json(facts->from / 1000), "to",
                                                 time_to_json(facts->to / 1000)));
    return object;
}

/* NO_INDEX if the profile must be left out. The first profile that has the event fixes its unit. */
static uint32_t pick_event(const Profile *profile, const Query *query, Coverage *coverage) {
    if (coverage->is_series)
        return 0;
    const char *wanted = query->event ? query->event : coverage->event;
    uint32_t index = wanted ? profile_find_event(profile, wanted) : profile->default_event;
    if (index == NO_INDEX || (query->per && profile_find_event(profile, query->per) == NO_INDEX))
        return NO_INDEX;
    const Event *event = &profile->events.at[index];
    if (!coverage->event) {
        coverage->event = g_strdup(profile_text(profile, event->name));
        coverage->unit = g_strdup(profile_text(profile, event->unit));
    }
    return g_str_equal(coverage->unit, profile_text(profile, event->unit)) ? index : NO_INDEX;
}

static char *event_list(const Profile *profile) {
    GString *list = g_string_new(NULL);
    for (uint32_t i = 0; i < MIN(profile->events.count, 20); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "",
                               profile_text(profile, profile->events.at[i].name));
    return g_string_free(list, FALSE);
}

static bool add_coverage(Coverage *coverage, const FilteredProfile *filtered, GError **error) {
    coverage->profiles++;
    coverage->has_memory |= filtered->profile->events.at[filtered->event].has_memory;
    coverage->samples += filtered->samples;
    coverage->weight += filtered->weight;
    if (coverage->samples > INT64_MAX || coverage->weight > INT64_MAX)
        return fail(error, ERROR_BAD_SELECTION,
                    "the selected profiles weigh more than 2^63 together; select fewer");
    return true;
}

bool query_run(Selection *selection, const Query *query, Detail detail, ProfileVisitor *visit,
               void *context, Coverage *coverage, GError **error) {
    g_autofree char *offered = NULL;
    bool lacks_per = false;
    if (selection->prepare) {
        const SeriesFacts *facts = selection->prepare(selection, query, error);
        if (!facts)
            return false;
        coverage_of_series(coverage, facts);
    }
    g_autoptr(Filter) filter = filter_new(selection, query);
    for (unsigned i = 0; i < selection->count; i++) {
        if (!query_has_time(query, error))
            return false;
        const Profile *profile = selection->load(selection, i, detail, error);
        if (!profile)
            return false;
        uint32_t event = pick_event(profile, query, coverage);
        FilteredProfile filtered;
        if (event == NO_INDEX) {
            coverage->skipped++;
            offered = offered ? offered : event_list(profile);
            lacks_per |= query->per && profile_find_event(profile, query->per) == NO_INDEX;
        } else if (!filter_apply(filter, profile, event, i, &filtered, error) ||
                   !add_coverage(coverage, &filtered, error) || !visit(context, &filtered, error)) {
            return false;
        }
    }
    if (offered && !coverage->profiles)
        return fail(error, ERROR_BAD_PARAMETER, "%s: there is no event called \"%s\"; try %s",
                    lacks_per ? "per" : "event", lacks_per ? query->per : query->event, offered);
    return true;
}
