/* A sample that has no more than a thread, a time, a CPU, a period and a call chain, as those of
 * `perf record -g` do. Its fields are at fixed offsets, so it is read much faster than by
 * sample_parse, which gives the same values. */
#pragma once

#include "decoder/formats/perf/file/attr.h"

typedef struct {
    uint64_t ip, period;
    int32_t pid, tid;
    uint32_t cpu_plus_one;
    Cursor chain;
} PlainSample;

/* `body` is little-endian. False if the event's samples are not plain, or the record is too
 * short. */
static inline bool plain_sample_parse(const Attr *attr, const uint8_t *body, size_t size,
                                      PlainSample *sample) {
    const PlainLayout *layout = &attr->plain;
    if (!layout->size || size < layout->size)
        return false;
    const uint8_t *chain = body + layout->size;
    uint64_t entries = attr->sample_type & SAMPLE_CALLCHAIN ? load_u64(chain - 8, false) : 0;
    if (entries > (size - layout->size) / 8)
        return false;
    *sample = (PlainSample){
        .ip = load_u64(body + layout->ip_at, false),
        .period = layout->period_at ? load_u64(body + layout->period_at, false) : attr->period,
        .pid = (int32_t)load_u32(body + layout->ip_at + 8, false),
        .tid = (int32_t)load_u32(body + layout->ip_at + 12, false),
        .cpu_plus_one = layout->cpu_at ? load_u32(body + layout->cpu_at, false) + 1 : 0,
        .chain = {chain, chain + 8 * entries},
    };
    return true;
}
