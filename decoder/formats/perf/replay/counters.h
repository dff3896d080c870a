/* Leader sampling: one event fires, and each of its samples reads the counters of a whole group.
 * Each counter's increase since its last reading becomes the weight of a sample of its event. */
#pragma once

#include "decoder/formats/perf/file/sample.h"

typedef struct {
    uint32_t attr;
    uint64_t value;
} CounterDelta;

/* How two copies of one event in a group compare, reading by reading. */
typedef struct {
    uint32_t first, second; /* attributes */
    uint64_t reads, identical, close, largest_difference;
    struct {
        IndexMap index;
        Vec(struct Difference) list;
    } differences;
} Skew;

/* Initialise it with {0}. */
typedef struct {
    IndexMap by_id;
    Vec(uint64_t) last_values;
    Vec(CounterDelta) deltas; /* of the sample that was read last */
    Vec(uint32_t) leader_of;  /* by attribute: the first attribute in its group's reads, plus one */
    Vec(uint32_t) skew_of;    /* by attribute: its entry in `skews`, plus one */
    Vec(Skew) skews;
} Counters;

/* Whether this event's samples take their weights from counter reads. */
static inline bool attr_reads_counters(const Attr *attr) {
    return attr->sample_type & SAMPLE_READ && attr->read_format & READ_ID;
}

/* Fills `deltas`, whose values may be 0. Samples must come in time order. */
void counters_read(Counters *counters, const Attrs *attrs, const Attr *fired,
                   const PerfSample *sample);
void counters_clear(Counters *counters);

/* Exact below 65,536, and within 0.01% above. */
uint64_t skew_median(const Skew *skew);
