/* How long a worker may take. Time in which its supervisor stood still, as on a paused machine, is
 * not the input's fault and does not count. That shows as a long gap between two checks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MILLISECONDS_BETWEEN_CHECKS = 50 /* while waiting for the worker */
};

/* In g_get_monotonic_time's microseconds. A zeroed one has run out. */
typedef struct {
    int64_t end, last_check;
} TimeLimit;

TimeLimit time_limit_start(uint64_t seconds);
bool time_limit_has_left(TimeLimit *limit);

/* Does not count the time from `since` until now. */
void time_limit_leave_out(TimeLimit *limit, int64_t since);
