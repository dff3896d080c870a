#include "decoder/model/given_event.h"

#include "decoder/base/error.h"
#include "decoder/model/events.h"

#define LETTERS G_CSET_a_2_z G_CSET_A_2_Z

static bool is_word(const char *text, size_t size_limit) {
    return g_ascii_isalpha(*text) && strlen(text) < size_limit &&
           !text[strspn(text, LETTERS G_CSET_DIGITS "_.:-")];
}

static bool is_time_event(const char *name) {
    static const char *const names[] = {"time",       "cpu",         "wall",       "cpu-clock",
                                        "task-clock", OFF_CPU_EVENT, PERF_OFF_CPU, "blocked",
                                        "delay",      NULL};
    return g_strv_contains(names, name);
}

static bool is_time_unit(const char *unit) {
    static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds",
                                        NULL};
    return unit && g_strv_contains(units, unit);
}

/* NULL if the name does not settle it. */
static const char *implied_unit(const char *name) {
    static const char *const sizes[] = {"alloc_space", "inuse_space", "peak_space", NULL};
    static const char *const counts[] = {"samples", "alloc_objects", NULL};
    if (g_strv_contains(sizes, name))
        return "bytes";
    return g_strv_contains(counts, name) || event_is_level(name) ? "count" : NULL;
}

bool given_event_parse(const char *name, const char *unit, const char *event_option,
                       const char *unit_option, GivenEvent *given, GError **error) {
    *given = (GivenEvent){0};
    if (!name && !unit)
        return true;
    bool name_is_bad = name && !is_word(name, sizeof given->name);
    if (name_is_bad || (unit && !is_word(unit, sizeof given->unit)))
        return fail(error, ERROR_BAD_PARAMETER,
                    "%s: give a letter and then letters, digits, '_', '.', ':' or '-', %zu at most",
                    name_is_bad ? event_option : unit_option,
                    (name_is_bad ? sizeof given->name : sizeof given->unit) - 1);
    if (!name)
        name = g_str_equal(unit, "count") ? "samples" : unit;
    /* Tools write times in several units, and most write counts of samples, so none is assumed. */
    if (is_time_event(name) && !is_time_unit(unit))
        return fail(error, ERROR_BAD_PARAMETER,
                    "%s: %s is a time, so give nanoseconds, microseconds, milliseconds or seconds; "
                    "if the values count samples, leave out %s and %s",
                    unit_option, name, event_option, unit_option);
    const char *implied = implied_unit(name);
    if (implied && unit && !g_str_equal(unit, implied))
        return fail(error, ERROR_BAD_PARAMETER,
                    "%s: the unit of %s is %s, not %s; leave it out, or give another %s",
                    unit_option, name, implied, unit, event_option);
    implied = implied ? implied : "count";
    g_strlcpy(given->name, name, sizeof given->name);
    g_strlcpy(given->unit, unit ? unit : implied, sizeof given->unit);
    return true;
}

const char *given_event_recorded_name(const char *name) {
    return g_str_equal(name, OFF_CPU_EVENT) ? "off-cpu-time" : name;
}

bool given_event_refuse(const char *format, GError **error) {
    return fail(error, ERROR_BAD_PARAMETER,
                "this %s input names its own events, so it takes no `_event` or `_unit` "
                "(`--from-event` or `--from-unit`); leave them out",
                format);
}

bool given_event_check(const GivenEvent *given, const Profile *profile, GError **error) {
    const Event *event = profile->events.at;
    return !*given->name ||
           (profile->events.count == 1 &&
            g_str_equal(profile_text(profile, event->name), given->name) &&
            g_str_equal(profile_text(profile, event->unit), given->unit)) ||
           given_event_refuse(profile_text(profile, profile->format), error);
}
