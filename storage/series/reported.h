/* The time in which a level was reported, which is what its average is taken over. */
#pragma once

#include <stdbool.h>

#include "decoder/base/vec.h"

/* In Unix seconds; `end` is excluded. */
typedef struct {
    int64_t start, end;
} ReportedSpan;

/* A union of spans. A zeroed one is empty. */
typedef struct {
    Vec(ReportedSpan) spans;
    uint32_t joined; /* how many there were after the last reported_join */
} Reported;

void reported_add(Reported *reported, ReportedSpan span);

/* Sorts the spans, and joins those that touch. Gives their length in seconds. */
uint64_t reported_join(Reported *reported);
