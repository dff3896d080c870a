/* Matches async-profiler's malloc and free events, to find the blocks that were never freed. */
#pragma once

#include "decoder/base/vec.h"

typedef struct {
    uint32_t thread, stack;
    uint64_t time, weight;
    uint32_t tag_set;
} JfrSample;

typedef struct {
    uint64_t address;
    JfrSample sample; /* a free has only a time */
} JfrHeapCall;

/* Push calls in any order. A zeroed one is empty. */
typedef struct {
    Vec(JfrHeapCall) calls;
    uint32_t settled; /* how many the latest jfr_native_heap_settle left */
} JfrNativeHeap;

/* Leaves only the mallocs of blocks in use. No call that is pushed later may be earlier in time. */
void jfr_native_heap_settle(JfrNativeHeap *heap);

/* The same, but only once the calls have doubled, so that many small chunks take little time. */
void jfr_native_heap_end_chunk(JfrNativeHeap *heap);
