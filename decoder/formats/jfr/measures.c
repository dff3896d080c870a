#include "decoder/formats/jfr/measures.h"

#include "decoder/model/events.h"

#define NANOSECONDS "nanoseconds"

/* What async-profiler uses where a setting is 0. */
enum {
    DEFAULT_CPU_INTERVAL = 10000000,
    DEFAULT_WALL_INTERVAL = 50000000,
    DEFAULT_ALLOC_INTERVAL = 524287,
};

static const JfrMeasure usual[JFR_MEASURE_COUNT] = {
    [JFR_CPU_TIME_SAMPLE] = {JFR_CPU_TIME_SAMPLE, "cpu", NANOSECONDS},
    [JFR_EXECUTION_SAMPLE] = {JFR_EXECUTION_SAMPLE, "samples", "count"},
    [JFR_EXECUTION_AS_WALL] = {JFR_EXECUTION_SAMPLE, "wall", NANOSECONDS},
    [JFR_WALL_CLOCK_SAMPLE] = {JFR_WALL_CLOCK_SAMPLE, "wall", NANOSECONDS},
    /* The JDK samples one thread in each period, however many are in native methods. */
    [JFR_NATIVE_METHOD_SAMPLE] = {JFR_NATIVE_METHOD_SAMPLE, "native_samples", "count"},
    [JFR_IN_NEW_TLAB] = {JFR_IN_NEW_TLAB, "alloc_space", "bytes"},
    [JFR_OUTSIDE_TLAB] = {JFR_OUTSIDE_TLAB, "alloc_space", "bytes"},
    [JFR_IN_NEW_TLAB_ALONE] = {JFR_IN_NEW_TLAB, "alloc_in_new_tlab", "bytes"},
    [JFR_OUTSIDE_TLAB_ALONE] = {JFR_OUTSIDE_TLAB, "alloc_outside_tlab", "bytes"},
    [JFR_ALLOCATION_SAMPLE] = {JFR_ALLOCATION_SAMPLE, "alloc_space", "bytes"},
    [JFR_LIVE_OBJECT] = {JFR_LIVE_OBJECT, "inuse_space", "bytes"},
    [JFR_MALLOC] = {JFR_MALLOC, "native_alloc_space", "bytes"},
    [JFR_MALLOC_IN_USE] = {JFR_FREE, "native_inuse_space", "bytes"},
    [JFR_MONITOR_ENTER] = {JFR_MONITOR_ENTER, "lock", NANOSECONDS},
    [JFR_THREAD_PARK] = {JFR_THREAD_PARK, "park", NANOSECONDS},
    [JFR_MONITOR_WAIT] = {JFR_MONITOR_WAIT, "monitor_wait", NANOSECONDS},
    [JFR_THREAD_SLEEP] = {JFR_THREAD_SLEEP, "sleep", NANOSECONDS},
    [JFR_NATIVE_LOCK] = {JFR_NATIVE_LOCK, "native_lock", NANOSECONDS},
};

static JfrMeasure execution_as(const char *name, const char *unit, uint64_t period) {
    return (JfrMeasure){JFR_EXECUTION_SAMPLE, name, unit, period};
}

static uint64_t wall_interval(const JfrSettings *settings) {
    uint64_t interval = settings->has_wall ? settings->wall : settings->interval;
    return interval ? interval : DEFAULT_WALL_INTERVAL;
}

static JfrMeasure plan_execution(JfrMeasures *measures, const JfrSurvey *survey) {
    static const char *const clocks[] = {"cpu", "itimer", "ctimer", "cpu-clock", NULL};
    const JfrSettings *settings = &survey->settings;
    if (g_strv_contains(clocks, settings->event))
        return execution_as("cpu", NANOSECONDS,
                            settings->interval ? settings->interval : DEFAULT_CPU_INTERVAL);
    if (g_str_equal(settings->event, "wall") || (!*settings->event && settings->has_wall))
        return execution_as("wall", NANOSECONDS, wall_interval(settings));
    if (*settings->event) {
        /* Each counter has its own default interval, which the file does not give. */
        g_snprintf(measures->counter_name, sizeof measures->counter_name, "%s%s", settings->event,
                   settings->interval ? "" : "_samples");
        return execution_as(measures->counter_name, "count", settings->interval);
    }
    if (!settings->period)
        return usual[JFR_EXECUTION_SAMPLE];
    return execution_as(survey->has_seen[JFR_CPU_TIME_SAMPLE] ? "execution" : "cpu", NANOSECONDS,
                        settings->period);
}

/* The TLAB events together and jdk.ObjectAllocationSample each account for all allocations. */
static void plan_allocations(JfrMeasures *measures, const JfrSurvey *survey) {
    JfrMeasure *of = measures->of;
    bool inside = survey->has_seen[JFR_IN_NEW_TLAB], outside = survey->has_seen[JFR_OUTSIDE_TLAB];
    if (!measures->has_tlab)
        measures->splits_tlab = inside && outside;
    measures->has_tlab = inside || outside;
    if (measures->has_tlab)
        of[JFR_ALLOCATION_SAMPLE].name = "alloc_sampled";
    uint64_t interval = survey->settings.alloc;
    of[JFR_IN_NEW_TLAB].period = of[JFR_IN_NEW_TLAB_ALONE].period = interval;
    of[JFR_OUTSIDE_TLAB].period = of[JFR_OUTSIDE_TLAB_ALONE].period = interval;
    of[JFR_LIVE_OBJECT].period = interval ? interval : DEFAULT_ALLOC_INTERVAL;
    of[JFR_MALLOC].period = of[JFR_MALLOC_IN_USE].period = survey->settings.native_memory;
}

void jfr_measures_plan(JfrMeasures *measures, const JfrSurvey *survey) {
    const JfrSettings *settings = &survey->settings;
    JfrMeasure *of = memcpy(measures->of, usual, sizeof usual);
    of[JFR_EXECUTION_SAMPLE] = plan_execution(measures, survey);
    of[JFR_EXECUTION_AS_WALL].period = of[JFR_WALL_CLOCK_SAMPLE].period = wall_interval(settings);
    if (!settings->has_wall && !*settings->event)
        of[JFR_WALL_CLOCK_SAMPLE] = (JfrMeasure){JFR_WALL_CLOCK_SAMPLE, "wall_samples", "count"};
    of[JFR_MONITOR_ENTER].period = of[JFR_THREAD_PARK].period = settings->lock;
    of[JFR_NATIVE_LOCK].period = settings->native_lock;
    plan_allocations(measures, survey);
    for (unsigned i = 0; i < JFR_MEASURE_COUNT; i++)
        of[i].event = NO_INDEX;
}

uint32_t jfr_measure_event(JfrMeasures *measures, unsigned measure, Profile *profile) {
    JfrMeasure *planned = &measures->of[measure];
    if (planned->event != NO_INDEX)
        return planned->event;
    Event event = {.name = profile_name(profile, planned->name),
                   .unit = profile_name(profile, planned->unit),
                   .is_level = measure == JFR_MALLOC_IN_USE,
                   .period = planned->period};
    uint32_t index = index_map_find(&measures->events, event.name, event.unit);
    if (index == NO_INDEX) {
        if (profile->events.count == MAX_EVENTS)
            return NO_INDEX;
        index = vec_push(&profile->events, event);
        index_map_intern(&measures->events, event.name, event.unit, index);
        vec_push(&measures->kinds, 0);
    }
    if (profile->events.at[index].period != planned->period)
        profile->events.at[index].period = 0;
    measures->kinds.at[index] |= 1u << planned->kind;
    return planned->event = index;
}

static Name recorded_name(Profile *profile, uint32_t kinds) {
    g_autoptr(GString) name = g_string_new(NULL);
    if (kinds & 1u << JFR_FREE)
        kinds |= 1u << JFR_MALLOC;
    for (JfrKind kind = 0; kind < JFR_OTHER_KIND; kind++)
        if (kinds & 1u << kind)
            g_string_append_printf(name, "%s%s", name->len ? "+" : "", jfr_kind_name(kind));
    return profile_name(profile, name->str);
}

/* The lowest is the default event: CPU time, and then by the order of the kinds. */
static int rank(const JfrMeasures *measures, const Profile *profile, uint32_t event) {
    bool is_cpu = g_str_equal(profile_text(profile, profile->events.at[event].name), "cpu");
    return is_cpu ? -1 : __builtin_ctz(measures->kinds.at[event]);
}

void jfr_measures_finish(const JfrMeasures *measures, Profile *profile) {
    uint32_t first = 0;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        profile->events.at[i].recorded_name = recorded_name(profile, measures->kinds.at[i]);
        if (rank(measures, profile, i) < rank(measures, profile, first))
            first = i;
    }
    events_finish(profile);
    profile->default_event = first;
}

void jfr_measures_clear(JfrMeasures *measures) {
    index_map_clear(&measures->events);
    vec_clear(&measures->kinds);
}
