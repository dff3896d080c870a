/* Single samples, as columns in compressed chunks. They leave the decoder as they are made, so
 * memory does not grow with their number, and only queries that filter samples read them. */
#pragma once

#include "decoder/base/fuzzing.h"
#include "decoder/model/profile.h"

/* The order is part of the stored format: add columns at the end. 0 means unknown in all but the
 * first. */
typedef enum {
    COLUMN_TALLY, /* gives the event, thread and stack */
    COLUMN_TIME,
    COLUMN_WEIGHT,
    COLUMN_CPU, /* plus one */
    COLUMN_DATA_ADDRESS,
    COLUMN_DATA_SOURCE,
    COLUMN_LATENCY,
    COLUMN_INSTRUCTION_LATENCY,
    COLUMN_RETIRE_LATENCY,
    COLUMN_PHYSICAL_ADDRESS,
    COLUMN_PAGE_SIZE,
    COLUMN_TRANSACTION,
    COLUMN_COUNT,
} Column;

enum {
    CHUNK_SAMPLES = 1 << TABLE_BITS(14, 7)
};

typedef struct {
    uint64_t column[COLUMN_COUNT];
} Sample;

typedef struct {
    uint32_t count;
    uint64_t column[COLUMN_COUNT][CHUNK_SAMPLES];
} SampleChunk;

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
/* Sends the last chunk and gives the profile its tallies. Call it once, at the end. */
void sample_writer_finish(SampleWriter *writer);
void sample_writer_free(SampleWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleWriter, sample_writer_free)

/* Unpacks an untrusted chunk of `profile`. Fills the tally column and those with a bit in
 * `columns`; the others are left as they were. */
bool sample_chunk_unpack(GBytes *packed, const Profile *profile, uint32_t columns,
                         SampleChunk *chunk, GError **error);
