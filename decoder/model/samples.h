/* Single samples, as columns in compressed chunks. They leave the decoder as they are made, so
 * memory does not grow with their number, and only queries that filter samples read them. */
#pragma once

#include "decoder/model/chunk.h"

typedef struct {
    uint64_t column[COLUMN_COUNT];
} Sample;

/* Takes each finished chunk; `packed` is borrowed. */
typedef struct {
    void (*take)(void *context, GBytes *packed);
    void *context;
} ChunkSink;

/* Adds each chunk to an array that owns its GBytes. */
ChunkSink chunks_kept_in(GPtrArray *chunks);

typedef struct SampleWriter SampleWriter;

/* Without `sink.take` samples are only tallied. */
SampleWriter *sample_writer_new(Profile *profile, ChunkSink sink);

/* Tallies one sample and keeps its columns. Its COLUMN_TALLY is not read. An event of waits must
 * have its name by its first sample: see waits.h. */
void sample_writer_add(SampleWriter *writer, uint32_t event, uint32_t thread, OpenStack stack,
                       const Sample *sample);

/* A sample without the columns of memory accesses. */
typedef struct {
    uint32_t event, thread;
    OpenStack stack;
    uint64_t time, weight;
    uint32_t cpu_plus_one;
} BasicSample;

/* The same as sample_writer_add for each, and faster. */
void sample_writer_add_basic(SampleWriter *writer, const BasicSample *samples, uint32_t count);

/* Sends the last chunk and gives the profile its tallies. Call it once, at the end. */
void sample_writer_finish(SampleWriter *writer);
void sample_writer_free(SampleWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleWriter, sample_writer_free)
