/* The fields of a SAMPLE record. */
#pragma once

#include "decoder/formats/perf/file/attr.h"
#include "decoder/model/samples.h"

enum {
    MISC_EXACT_IP = 1 << 14
};

/* Its cursors point into the record, and are empty where the event has no such field. */
typedef struct {
    CpuMode mode;
    uint16_t misc;
    uint64_t ip;
    int32_t pid, tid;
    Sample kept;     /* the fields that the profile stores; the weight is the period */
    Cursor counters; /* read values, each followed by what read_format adds */
    Cursor chain;
    Cursor raw;
    Cursor branches;
    uint64_t abi;
    Cursor registers;   /* the user-mode registers */
    Cursor stack;       /* only the valid part of the dump */
    uint64_t cgroup;    /* its id; set only if the event records it */
    uint32_t dump_size; /* the dump's full size; set only if there is a dump */
} PerfSample;

/* Whether the hardware recorded the exact address (PEBS, IBS), which then precedes the interrupt's.
 * The kernel's own events accept a precision and ignore it: `cycles:P` falls back to
 * `cpu-clock:P`. */
static inline bool address_is_precise(const Attr *attr, uint16_t misc, uint64_t ip) {
    if (G_LIKELY(!attr->precision))
        return misc & MISC_EXACT_IP && ip;
    return ip && attr->type != TYPE_SOFTWARE && attr->type != TYPE_TRACEPOINT &&
           attr->type != TYPE_BREAKPOINT;
}

static inline bool sample_is_precise(const Attr *attr, const PerfSample *sample) {
    return address_is_precise(attr, sample->misc, sample->ip);
}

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
