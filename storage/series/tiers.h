/* The three resolutions at which series are kept. A block holds one tier's rows of one service,
 * within one window. Rolling it up gives one row for each series in the next tier, whose step is
 * that window. All times here and in the rest of this folder are Unix milliseconds. */
#pragma once

#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

typedef enum {
    TIER_SLICES,
    TIER_HOURS,
    TIER_DAYS,
    TIER_COUNT,
} Tier;

/* These are part of the stored format. */
static inline int64_t tier_window(Tier tier) {
    if (tier == TIER_SLICES)
        return HOUR_MS;
    return tier == TIER_HOURS ? DAY_MS : 32 * DAY_MS;
}

/* A row stands for the slices that start within one step. */
static inline int64_t tier_step(Tier tier) {
    return tier == TIER_SLICES ? 1 : tier_window(tier - 1);
}

/* A block also holds the sum of all its series of an event over each such span. */
static inline int64_t tier_sum_span(Tier tier) {
    return tier == TIER_SLICES ? 5 * MINUTE_MS : tier_step(tier);
}

/* `time` is not negative. */
static inline int64_t round_down(int64_t time, int64_t step) {
    return time - time % step;
}
