#include "decoder/push/slice_events.h"

#include "decoder/base/error.h"
#include "decoder/model/events.h"

#define NANOSECONDS "nanoseconds"

static const struct {
    const char *sent, *common;
} synonyms[] = {
    {"cpu-clock", "cpu"},
    {"task-clock", "cpu"},
    {"off_cpu", OFF_CPU_EVENT},
    {"offcpu", OFF_CPU_EVENT},
    {"goroutines", "goroutine"},
    {"sample", "samples"},
    {"allocated_space", "alloc_space"},
    {"allocated_objects", "alloc_objects"},
};

static const struct {
    const char *unit;
    uint64_t nanoseconds;
} time_units[] = {
    {NANOSECONDS, 1},
    {"microseconds", 1000},
    {"milliseconds", 1000000},
    {"seconds", 1000000000},
};

/* Java's live objects as Alloy sends them, and Go's leaked goroutines. */
static const char *const other_levels[] = {"live", "goroutineleak", NULL};

static const char *name_of(const Profile *profile, uint32_t event) {
    return profile_text(profile, profile->events.at[event].name);
}

static bool has_unit(const Profile *profile, uint32_t event, const char *unit) {
    return g_str_equal(profile_text(profile, profile->events.at[event].unit), unit);
}

static uint32_t find_event(const Profile *profile, const char *name) {
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (g_str_equal(name_of(profile, i), name))
            return i;
    return NO_INDEX;
}

/* An event keeps its name if another already has the new one. */
static void rename_event(Profile *profile, uint32_t event, const char *name) {
    if (find_event(profile, name) == NO_INDEX)
        profile->events.at[event].name = profile_name(profile, name);
}

static bool scale_to_nanoseconds(Profile *profile, uint32_t index, uint64_t factor,
                                 GError **error) {
    Event *event = &profile->events.at[index];
    if (MAX(event->weight, event->period) > INT64_MAX / factor)
        return fail(error, ERROR_MALFORMED,
                    "%s adds up to more than 2^63 nanoseconds, so the profile is damaged",
                    name_of(profile, index));
    event->weight *= factor;
    event->period *= factor;
    event->unit = profile_name(profile, NANOSECONDS);
    for (uint32_t i = 0; factor > 1 && i < profile->tallies.count; i++)
        if (profile->tallies.at[i].event == index)
            profile->tallies.at[i].weight *= factor;
    return true;
}

uint64_t slice_events_nanoseconds_in(const char *unit) {
    for (size_t i = 0; i < G_N_ELEMENTS(time_units); i++)
        if (g_str_equal(time_units[i].unit, unit))
            return time_units[i].nanoseconds;
    return 0;
}

static bool use_common_terms(Profile *profile, uint32_t event, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        if (g_str_equal(name_of(profile, event), synonyms[i].sent))
            rename_event(profile, event, synonyms[i].common);
    uint64_t factor =
        slice_events_nanoseconds_in(profile_text(profile, profile->events.at[event].unit));
    return !factor || scale_to_nanoseconds(profile, event, factor, error);
}

void slice_events_drop(Profile *profile, uint32_t event) {
    profile_end_samples(profile);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        Tally tally = profile->tallies.at[i];
        if (tally.event == event)
            continue;
        tally.event -= tally.event > event;
        profile->tallies.at[kept++] = tally;
    }
    profile->tallies.count = kept;
    Event *events = profile->events.at;
    memmove(&events[event], &events[event + 1], (--profile->events.count - event) * sizeof *events);
    profile->default_event -= profile->default_event && profile->default_event >= event;
}

static bool time_has_samples(const Profile *profile, uint64_t samples) {
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (has_unit(profile, i, NANOSECONDS) && profile->events.at[i].samples >= samples)
            return true;
    return false;
}

static bool replace_counts(Profile *profile, const SliceEventHints *hints, GError **error) {
    uint32_t counts = find_event(profile, "samples");
    if (counts == NO_INDEX || !has_unit(profile, counts, "count"))
        return true;
    if (time_has_samples(profile, profile->events.at[counts].weight)) {
        slice_events_drop(profile, counts);
        return true;
    }
    bool has_own = profile->clock && profile->clock_period;
    const char *clock = has_own ? profile_text(profile, profile->clock) : hints->clock;
    uint64_t period = has_own ? profile->clock_period : hints->period;
    if (!clock || !period || find_event(profile, clock) != NO_INDEX)
        return true;
    rename_event(profile, counts, clock);
    profile->events.at[counts].period = 1;
    return use_common_terms(profile, counts, error) &&
           scale_to_nanoseconds(profile, counts, period, error);
}

static void mark_kind(Profile *profile, uint32_t index, const SliceEventHints *hints) {
    const char *name = name_of(profile, index);
    bool is_lock = g_str_equal(name, "contentions") || g_str_equal(name, "delay");
    bool is_allocation = g_str_equal(name, "alloc_space") || g_str_equal(name, "alloc_objects");
    bool is_cumulative = hints->is_cumulative && (is_lock || is_allocation);
    bool has_prefix = is_lock && hints->lock_kind;
    Event *event = &profile->events.at[index];
    event->is_level |= hints->is_level || is_cumulative || event_is_level(name) ||
                       g_strv_contains(other_levels, name) ||
                       g_str_has_suffix(name, CUMULATIVE_SUFFIX);
    g_autofree char *full = g_strconcat(has_prefix ? hints->lock_kind : "", has_prefix ? "_" : "",
                                        name, is_cumulative ? CUMULATIVE_SUFFIX : "", NULL);
    rename_event(profile, index, full);
    event->recorded_name = event->name;
}

bool slice_events_prepare(Profile *profile, const SliceEventHints *hints, GError **error) {
    profile_end_samples(profile);
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (!use_common_terms(profile, i, error))
            return false;
    if (!replace_counts(profile, hints, error))
        return false;
    for (uint32_t i = 0; i < profile->events.count; i++)
        mark_kind(profile, i, hints);
    return true;
}
