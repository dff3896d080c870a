/* Address ranges that may overlap, each of which holds from some moment on. Runtimes reuse their
 * code memory, so "what is at this address" has an answer only together with "when". */
#pragma once

#include <stdbool.h>

#include "decoder/base/vec.h"

#define END_OF_TIME UINT64_MAX
#define ALWAYS ((TimeRange){0, END_OF_TIME})

typedef struct {
    uint64_t from, until; /* `until` is exclusive */
} TimeRange;

static inline void time_range_narrow(TimeRange *range, uint64_t from, uint64_t until) {
    range->from = MAX(range->from, from);
    range->until = MIN(range->until, until);
}

typedef struct {
    uint64_t start, end;
    uint64_t since;
    uint32_t value; /* for the caller's use */

    /* The remaining members are private to jit_spans.c. */
    uint32_t sequence;
    uint64_t max_end, newest; /* the highest `end` and `since` in its subtree */
} JitSpan;

/* A zeroed set is empty. */
typedef struct {
    Vec(JitSpan) list;
    bool indexed;
} JitSpans;

/* Ignores a range that is empty or wraps around. */
void jit_spans_add(JitSpans *spans, uint64_t start, uint64_t size, uint64_t since, uint32_t value);
void jit_spans_clear(JitSpans *spans);

/* The newest span that covers `address` at `time`, or NULL. Of equally new ones, the last added.
 * The first search after an addition sorts the set. */
const JitSpan *jit_spans_find(JitSpans *spans, uint64_t address, uint64_t time);

/* The same, and narrows `holds` to the times that give this answer. */
const JitSpan *jit_spans_find_during(JitSpans *spans, uint64_t address, uint64_t time,
                                     TimeRange *holds);
