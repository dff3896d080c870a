#include "server/grafana/profile_type.h"

/* Grafana knows these ids, and so whether to draw an event as a rate. */
static const struct {
    const char *event, *unit;
    bool is_level;
    const char *id, *other_id; /* the second is from another SDK, or NULL */
} known[] = {
    {"cpu", "nanoseconds", false, "process_cpu:cpu:nanoseconds:cpu:nanoseconds",
     "wall:cpu:nanoseconds:wall:nanoseconds"},
    {"samples", "count", false, "process_cpu:samples:count:cpu:nanoseconds"},
    {"wall", "nanoseconds", false, "wall:wall:nanoseconds:wall:nanoseconds",
     "wall:wall:nanoseconds:cpu:nanoseconds"},
    {"alloc_objects", "count", false, "memory:alloc_objects:count:space:bytes"},
    {"alloc_space", "bytes", false, "memory:alloc_space:bytes:space:bytes"},
    {"inuse_objects", "count", true, "memory:inuse_objects:count:space:bytes",
     "memory:inuse_objects:count:inuse_space:bytes"},
    {"inuse_space", "bytes", true, "memory:inuse_space:bytes:space:bytes",
     "memory:inuse_space:bytes:inuse_space:bytes"},
    {"goroutine", "count", true, "goroutines:goroutine:count:goroutine:count",
     "goroutine:goroutine:count:goroutine:count"},
    {"mutex_contentions", "count", false, "mutex:contentions:count:contentions:count"},
    {"mutex_delay", "nanoseconds", false, "mutex:delay:nanoseconds:contentions:count"},
    {"block_contentions", "count", false, "block:contentions:count:contentions:count"},
    {"block_delay", "nanoseconds", false, "block:delay:nanoseconds:contentions:count"},
};

/* Grafana divides an unknown type by the step if its unit is bytes or nanoseconds, which is wrong
 * for a level. It takes any other unit as the id of one of its own, or else as a suffix. */
static const char *unit_of_level(const char *unit) {
    if (g_str_equal(unit, "bytes"))
        return "decbytes";
    return g_str_equal(unit, "nanoseconds") || g_str_equal(unit, "ns") ? "nanosec" : unit;
}

char *profile_type_of(const Series *series) {
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_equal(known[i].event, series->event) &&
            g_str_equal(known[i].unit, series->unit) && known[i].is_level == series->is_level)
            return g_strdup(known[i].id);
    /* Events such as sched:sched_switch have a colon. */
    g_autofree char *event = g_uri_escape_string(series->event, "/", TRUE);
    g_autofree char *unit = g_uri_escape_string(series->unit, "/", TRUE);
    return g_strjoin(":", series->is_level ? "level" : "events", event,
                     series->is_level ? unit_of_level(unit) : unit, event, unit, NULL);
}

const char *profile_type_in_usual_form(const char *id) {
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (known[i].other_id && g_str_equal(known[i].other_id, id))
            return known[i].id;
    return id;
}
