/* Counts the records that the kernel and perf report as lost. */
#pragma once

#include "decoder/base/index_map.h"
#include "decoder/base/vec.h"
#include "decoder/formats/perf/file/records.h"

/* Initialise it with {0}. */
typedef struct {
    uint64_t ring_full;    /* records of any type dropped because a ring buffer was full */
    uint64_t perf_summary; /* the same losses, as perf adds them up at exit */
    uint64_t by_hardware;  /* samples that the PMU dropped, such as PEBS's */
    uint64_t unreadable;   /* records that are too short, or samples of no known event */

    uint64_t throttles, throttled_time; /* the time is in nanoseconds */
    IndexMap streams;                   /* from a stream id to its index in `throttled_since` */
    Vec(uint64_t) throttled_since;      /* 0 while the stream is not throttled */
} Losses;

/* Counts a LOST, LOST_SAMPLES, THROTTLE or UNTHROTTLE record. `time` is its timestamp, or 0 if it
 * has none. False if the record is cut short. */
bool losses_note(Losses *losses, const Record *record, uint64_t time);

/* Records that never reached the file. */
uint64_t losses_dropped(const Losses *losses);

void losses_clear(Losses *losses);
