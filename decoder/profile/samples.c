/* A chunk, inside its envelope:
 *
 *     varint  samples
 *     for each column:  u32 size in bytes (0: all zeros), then a varint for each sample
 *
 * Tally indices are stored as they are, other columns as zigzag differences. */
#include "decoder/profile/samples.h"

#include "decoder/base/cursor.h"
#include "decoder/base/error.h"
#include "decoder/base/varint.h"
#include "decoder/profile/compress.h"

enum {
    CHUNK_VERSION = 1,
    MAX_CHUNK_SIZE = VARINT_MAX_SIZE + COLUMN_COUNT * (4 + CHUNK_SAMPLES * VARINT_MAX_SIZE),
};

struct SampleWriter {
    Profile *profile;
    ChunkSink sink;
    Sample *pending;
    uint32_t count;
    Sample bits_used; /* every pending sample ORed together */
    uint8_t *buffer;
};

SampleWriter *sample_writer_new(Profile *profile, ChunkSink sink) {
    SampleWriter *writer = g_new(SampleWriter, 1);
    *writer = (SampleWriter){.profile = profile, .sink = sink};
    if (sink.take) {
        writer->pending = g_new(Sample, CHUNK_SAMPLES);
        writer->buffer = g_malloc(MAX_CHUNK_SIZE);
    }
    return writer;
}

void sample_writer_free(SampleWriter *writer) {
    g_free(writer->pending);
    g_free(writer->buffer);
    g_free(writer);
}

static uint8_t *pack_column(const SampleWriter *writer, Column column, uint8_t *start) {
    uint8_t *at = start + 4;
    uint64_t previous = 0;
    for (uint32_t i = 0; writer->bits_used.column[column] && i < writer->count; i++) {
        uint64_t value = writer->pending[i].column[column];
        at = varint_store(at, column == COLUMN_TALLY ? value : zigzag(value - previous));
        previous = value;
    }
    uint32_t size = GUINT32_TO_LE((uint32_t)(at - start - 4));
    memcpy(start, &size, sizeof size);
    return at;
}

void sample_writer_flush(SampleWriter *writer) {
    if (!writer->count)
        return;
    uint8_t *at = varint_store(writer->buffer, writer->count);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        at = pack_column(writer, column, at);
    g_autoptr(GBytes) packed =
        blob_compress(CHUNK_VERSION, writer->buffer, (size_t)(at - writer->buffer));
    writer->sink.take(writer->sink.context, packed);
    writer->count = 0;
    writer->bits_used = (Sample){0};
}

void sample_writer_add(SampleWriter *writer, uint32_t event, uint32_t thread, uint32_t stack,
                       const Sample *sample) {
    Profile *profile = writer->profile;
    uint32_t tally =
        profile_tally(profile, (Tally){event, thread, stack, 1, sample->column[COLUMN_WEIGHT],
                                       sample->column[COLUMN_LATENCY]});
    /* By value, because perf asks for these fields with every DWARF recording. */
    profile->events.at[event].has_memory |=
        sample->column[COLUMN_DATA_ADDRESS] || sample->column[COLUMN_LATENCY];
    uint64_t time = sample->column[COLUMN_TIME];
    if (time && (!profile->first_time || time < profile->first_time))
        profile->first_time = time;
    profile->last_time = MAX(profile->last_time, time);
    if (!writer->sink.take)
        return;

    Sample *kept = &writer->pending[writer->count++];
    *kept = *sample;
    kept->column[COLUMN_TALLY] = tally;
    for (Column column = 0; column < COLUMN_COUNT; column++)
        writer->bits_used.column[column] |= kept->column[column];
    if (writer->count == CHUNK_SAMPLES)
        sample_writer_flush(writer);
}

static bool unpack_column(Cursor bytes, Column column, SampleChunk *chunk) {
    uint64_t *values = chunk->column[column], previous = 0;
    if (!cursor_left(&bytes)) {
        memset(values, 0, chunk->count * sizeof *values);
        return true;
    }
    for (uint32_t i = 0; i < chunk->count; i++) {
        uint64_t stored = cursor_varint(&bytes);
        values[i] = previous = column == COLUMN_TALLY ? stored : previous + unzigzag(stored);
    }
    return !bytes.failed;
}

bool sample_chunk_unpack(GBytes *packed, const Profile *profile, uint32_t columns,
                         SampleChunk *chunk, GError **error) {
    g_autoptr(GBytes) plain = blob_expand(packed, CHUNK_VERSION, MAX_CHUNK_SIZE, error);
    if (!plain)
        return false;
    Cursor in = cursor_over(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain), false);
    uint64_t count = cursor_varint(&in);
    bool sound = count <= CHUNK_SAMPLES;
    chunk->count = sound ? (uint32_t)count : 0;
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        Cursor bytes = cursor_take(&in, cursor_u32(&in));
        if (column == COLUMN_TALLY || columns & 1u << column)
            sound &= unpack_column(bytes, column, chunk);
    }
    uint64_t *tallies = chunk->column[COLUMN_TALLY];
    uint32_t merged = profile->merged_tallies.count;
    for (uint32_t i = 0; i < chunk->count; i++)
        sound &= tallies[i] < (merged ? merged : profile->tallies.count);
    for (uint32_t i = 0; merged && sound && i < chunk->count; i++)
        tallies[i] = profile->merged_tallies.at[tallies[i]];
    return (sound && !in.failed) || fail(error, ERROR_INTERNAL, "a chunk of samples is damaged");
}
