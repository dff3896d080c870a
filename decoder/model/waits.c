#include "decoder/model/waits.h"

#include "decoder/model/events.h"

TimeMark event_time_mark(const Profile *profile, uint32_t event) {
    const char *name = profile_text(profile, profile->events.at[event].name);
    const char *recorded = profile_text(profile, profile->events.at[event].recorded_name);
    if (g_str_equal(recorded, OFF_CPU_EVENT))
        return MARKS_WAIT_START;
    bool measured = g_str_equal(name, OFF_CPU_EVENT) || g_str_has_prefix(recorded, PERF_OFF_CPU);
    return measured ? MARKS_WAIT_END : MARKS_INSTANT;
}
