/* Makes a decoded profile's events fit for a series, where senders of every kind must agree on what
 * an event is called and what its values mean. */
#pragma once

#include "decoder/model/profile.h"

#define CUMULATIVE_SUFFIX "_cumulative"

/* What a push says of its profile's events, besides the profile itself. It may be zeroed. */
typedef struct {
    /* What one count of `samples` stands for: `period` nanoseconds of `clock`, such as "cpu".
     * A profile's own period comes first. */
    const char *clock;
    uint64_t period;
    const char *lock_kind; /* "mutex" or "block", whose profiles have the same sample types */
    bool is_cumulative;    /* allocations and contentions count from the start of the process */
    bool is_level;         /* every event is a level */
} SliceEventHints;

/* - Events get their common names, as `cpu` for perf's cpu-clock, and times are in nanoseconds.
 * - `samples` is dropped if a time has the same samples, or else becomes time if it has a period.
 * - Levels are marked. A cumulative counter is a level too, and its name gains CUMULATIVE_SUFFIX.
 *
 * No tally can be added afterwards. It fails only if a weight would overflow. */
bool slice_events_prepare(Profile *profile, const SliceEventHints *hints, GError **error);

/* Removes an event and its tallies. The profile must have another. */
void slice_events_drop(Profile *profile, uint32_t event);

/* 0 if it is not a unit of time. */
uint64_t slice_events_nanoseconds_in(const char *unit);
