/* A chunk of single samples, as columns, and its stored form. */
#pragma once

#include "decoder/base/fuzzing.h"
#include "decoder/model/waits.h"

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
    uint32_t count;
    uint64_t column[COLUMN_COUNT][CHUNK_SAMPLES];
} SampleChunk;

/* What sample_chunk_pack reads. A column that is NULL is all zeros. */
typedef struct {
    uint32_t count;
    Interval span; /* covers the sample_interval of every sample */
    const uint32_t *tallies;
    const uint64_t *column[COLUMN_COUNT]; /* but for COLUMN_TALLY */
} ChunkColumns;

/* `scratch` is overwritten. Passing the same one for every chunk saves allocations. */
GBytes *sample_chunk_pack(const ChunkColumns *chunk, GString *scratch);

/* Unpacks an untrusted chunk of `profile`. Fills the tally column and those with a bit in
 * `columns`; the others are left as they were. */
bool sample_chunk_unpack(GBytes *packed, const Profile *profile, uint32_t columns,
                         SampleChunk *chunk, GError **error);

/* Reads the span without expanding the columns. False if it is absent or damaged. */
bool sample_chunk_span(GBytes *packed, Interval *span);

/* False only if no sample and no part of a wait lies in `range`, so that a query can skip it. */
bool sample_chunk_may_overlap(GBytes *packed, Interval range);
