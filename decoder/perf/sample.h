/* The fields of a SAMPLE record. */
#pragma once

#include "decoder/perf/attr.h"
#include "decoder/profile/samples.h"

/* Its cursors point into the record, and are empty where the event has no such field. */
typedef struct {
    CpuMode mode;
    uint64_t ip;
    int32_t pid, tid;
    Sample kept;     /* what the profile keeps of it; the weight is its period */
    Cursor counters; /* read values, each followed by what read_format adds */
    Cursor chain;
    Cursor raw;
    Cursor branches;
    uint64_t abi;
    Cursor registers; /* the user's */
    Cursor stack;     /* only the valid part of the dump */
} PerfSample;

/* False if the record is too short for what its event says it holds. */
bool sample_parse(const Attr *attr, const Record *record, PerfSample *sample);

/* The size of one entry of `counters` in a group. */
static inline size_t counter_size(const Attr *attr) {
    return 8 + 8 * (size_t)__builtin_popcountll(attr->read_format & (READ_ID | READ_LOST));
}

/* The size of the times that follow a group's count, or a single counter's value. */
static inline size_t counter_times_size(const Attr *attr) {
    return 8 * (size_t)__builtin_popcountll(attr->read_format &
                                            (READ_TIME_ENABLED | READ_TIME_RUNNING));
}
