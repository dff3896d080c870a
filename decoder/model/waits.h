/* A sample of the off-cpu event is no instant: it lasts as many nanoseconds as it weighs. */
#pragma once

#include "decoder/model/profile.h"

/* perf dates the totals that it writes at exit from here on, to sort them last. */
#define FIRST_FALSE_TIME UINT64_C(0xffffffff00000000)

/* What the times of an event's samples mark. */
typedef enum {
    MARKS_INSTANT = 1,
    MARKS_WAIT_START, /* waits derived from context switches */
    MARKS_WAIT_END,   /* those that `perf record --off-cpu` measured */
} TimeMark;

TimeMark event_time_mark(const Profile *profile, uint32_t event);

/* In the recorder's nanoseconds; `end` is excluded. Both are 0 if the time is unknown. */
typedef struct {
    uint64_t start, end;
} Interval;

static inline Interval sample_interval(TimeMark mark, uint64_t time, uint64_t weight) {
    if (!time || mark == MARKS_INSTANT)
        return (Interval){time, time};
    if (time >= FIRST_FALSE_TIME)
        return (Interval){0};
    if (mark == MARKS_WAIT_END)
        return weight < time ? (Interval){time - weight, time} : (Interval){0};
    return weight < FIRST_FALSE_TIME - time ? (Interval){time, time + weight} : (Interval){0};
}

/* Widens `span` to hold the interval. */
static inline void interval_cover(Interval *span, Interval interval) {
    if (interval.start && (!span->start || interval.start < span->start))
        span->start = interval.start;
    span->end = MAX(span->end, interval.end);
}

/* Widens the profile's span of time to hold the interval. */
static inline void profile_cover(Profile *profile, Interval interval) {
    if (interval.start && (!profile->first_time || interval.start < profile->first_time))
        profile->first_time = interval.start;
    profile->last_time = MAX(profile->last_time, interval.end);
}
