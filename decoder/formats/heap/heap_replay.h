/* Replays a program's allocations and frees, in one pass, into the events of a heap profile: what
 * it allocated over time, what it had in use at its peak, and what it had in use at the end.
 *
 * A sample is the sum for one stack at one time, so their number does not follow that of the
 * allocations. */
#pragma once

#include "decoder/formats/common/builder.h"
#include "decoder/model/samples.h"

typedef struct HeapReplay HeapReplay;

/* Adds the events to the builder's profile. */
HeapReplay *heap_replay_new(Builder *builder, ChunkSink chunks);
void heap_replay_free(HeapReplay *self);

/* False, and nothing changes, if all allocations together would pass INT64_MAX bytes. */
bool heap_replay_allocate(HeapReplay *self, uint32_t stack, uint64_t size);

/* The caller checks that such an allocation is in use. */
void heap_replay_release(HeapReplay *self, uint32_t stack, uint64_t size);

/* What follows happens at this time, in nanoseconds from the start. An earlier one is ignored. */
void heap_replay_set_time(HeapReplay *self, uint64_t time);

/* Gives the profile its tallies and its default event. Call it once, at the end. */
void heap_replay_finish(HeapReplay *self);
