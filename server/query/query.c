#include "server/query/query.h"

#include "decoder/base/error.h"
#include "server/query/filter.h"

static const Profile *load_single(Selection *selection, G_GNUC_UNUSED unsigned index,
                                  G_GNUC_UNUSED Detail detail, G_GNUC_UNUSED GError **error) {
    return ((SingleProfile *)selection)->profile;
}

static GBytes *load_single_chunk(Selection *selection, unsigned position,
                                 G_GNUC_UNUSED GError **error) {
    GPtrArray *chunks = ((SingleProfile *)selection)->chunks;
    return chunks && position < chunks->len ? g_bytes_ref(chunks->pdata[position]) : NULL;
}

SingleProfile single_profile(const Profile *profile, GPtrArray *chunks) {
    return (SingleProfile){{1, load_single, load_single_chunk}, profile, chunks};
}

void coverage_clear(Coverage *coverage) {
    g_clear_pointer(&coverage->event, g_free);
    g_clear_pointer(&coverage->unit, g_free);
}

json_t *coverage_to_json(const Coverage *coverage) {
    return json_pack("{ss? ss? si si sI sI}", "event", coverage->event, "unit", coverage->unit,
                     "profiles", coverage->profiles, "skipped", coverage->skipped, "samples",
                     (json_int_t)coverage->samples, "weight", (json_int_t)coverage->weight);
}

/* NO_INDEX if the profile must be left out. The first profile that has the event fixes its unit. */
static uint32_t pick_event(const Profile *profile, const Query *query, Coverage *coverage) {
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

static bool visit_event(Slice slice, Filter *filter, SliceVisitor *visit, void *context,
                        Coverage *coverage, GError **error) {
    if (!filter_apply(filter, &slice, error))
        return false;
    coverage->profiles++;
    coverage->has_memory |= slice.profile->events.at[slice.event].has_memory;
    coverage->samples += slice.samples;
    coverage->weight += slice.weight;
    if (coverage->samples > INT64_MAX || coverage->weight > INT64_MAX)
        return fail(error, ERROR_BAD_SELECTION,
                    "the selected profiles weigh more than 2^63 together; select fewer");
    return visit(context, &slice, error);
}

bool query_run(Selection *selection, const Query *query, Detail detail, SliceVisitor *visit,
               void *context, Coverage *coverage, GError **error) {
    g_autofree char *offered = NULL;
    bool lacks_per = false;
    g_autoptr(Filter) filter = filter_new(query);
    for (unsigned i = 0; i < selection->count; i++) {
        if (!query_has_time(query, error))
            return false;
        Slice slice = {.profile = selection->load(selection, i, detail, error),
                       .selection = selection,
                       .index = i};
        if (!slice.profile)
            return false;
        slice.event = pick_event(slice.profile, query, coverage);
        if (slice.event == NO_INDEX) {
            coverage->skipped++;
            offered = offered ? offered : event_list(slice.profile);
            lacks_per |= query->per && profile_find_event(slice.profile, query->per) == NO_INDEX;
        } else if (!visit_event(slice, filter, visit, context, coverage, error)) {
            return false;
        }
    }
    if (offered && !coverage->profiles)
        return fail(error, ERROR_BAD_PARAMETER, "%s: there is no event called \"%s\"; try %s",
                    lacks_per ? "per" : "event", lacks_per ? query->per : query->event, offered);
    return true;
}
