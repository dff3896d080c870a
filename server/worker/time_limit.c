#include "server/worker/time_limit.h"

#include <glib.h>

#define LONGEST_COUNTED_GAP (500 * G_TIME_SPAN_MILLISECOND)

TimeLimit time_limit_start(uint64_t seconds) {
    int64_t now = g_get_monotonic_time();
    return (TimeLimit){now + (int64_t)seconds * G_USEC_PER_SEC, now};
}

bool time_limit_has_left(TimeLimit *limit) {
    int64_t now = g_get_monotonic_time();
    limit->end += MAX(now - limit->last_check - LONGEST_COUNTED_GAP, 0);
    limit->last_check = now;
    return now < limit->end;
}

void time_limit_leave_out(TimeLimit *limit, int64_t since) {
    int64_t passed = g_get_monotonic_time() - since;
    limit->end += passed;
    limit->last_check += passed;
}
