/* A chunk, inside its envelope:
 *
 *     varint  samples
 *     for each column:  u32 size in bytes (0: all zeros), then a varint for each sample
 *
 * Tally indices are stored as in index_code.h, other columns as zigzag differences. */
#include "decoder/profile/samples.h"

#include "decoder/base/cursor.h"
#include "decoder/base/error.h"
#include "decoder/base/varint.h"
#include "decoder/profile/compress.h"
#include "decoder/profile/index_code.h"
#include "decoder/profile/sums.h"

enum {
    CHUNK_VERSION = 2,
    BATCH_SAMPLES = 16,
    MAX_CHUNK_SIZE = VARINT_MAX_SIZE + COLUMN_COUNT * (4 + CHUNK_SAMPLES * VARINT_MAX_SIZE),
};

G_STATIC_ASSERT(CHUNK_SAMPLES % BATCH_SAMPLES == 0);

typedef struct {
    SumKey key;
    size_t hash;
    uint64_t weight, latency;
} Addend;

struct SampleWriter {
    Profile *profile;
    ChunkSink sink;
    Sums sums;
    Addend batch[BATCH_SAMPLES]; /* the latest samples, whose sums are being fetched */
    uint32_t batched;
    Sample *pending; /* `count` that are tallied, then the batch */
    uint32_t count;
    Sample bits_used; /* every pending sample ORed together */
    uint8_t *buffer;
};

static void keep_chunk(void *chunks, GBytes *packed) {
    g_ptr_array_add(chunks, g_bytes_ref(packed));
}

ChunkSink chunks_kept_in(GPtrArray *chunks) {
    return (ChunkSink){keep_chunk, chunks};
}

SampleWriter *sample_writer_new(Profile *profile, ChunkSink sink) {
    SampleWriter *writer = g_new(SampleWriter, 1);
    *writer = (SampleWriter){.profile = profile, .sink = sink};
    sums_init(&writer->sums, profile);
    if (sink.take) {
        writer->pending = g_new(Sample, CHUNK_SAMPLES);
        writer->buffer = g_malloc(MAX_CHUNK_SIZE);
    }
    return writer;
}

void sample_writer_free(SampleWriter *writer) {
    sums_clear(&writer->sums);
    g_free(writer->pending);
    g_free(writer->buffer);
    g_free(writer);
}

static uint8_t *pack_column(const SampleWriter *writer, Column column, uint8_t *start) {
    uint8_t *at = start + 4;
    uint64_t previous = 0;
    IndexCode tallies = {0};
    for (uint32_t i = 0; writer->bits_used.column[column] && i < writer->count; i++) {
        uint64_t value = writer->pending[i].column[column];
        at = varint_store(at, column == COLUMN_TALLY ? index_encode(&tallies, value)
                                                     : zigzag(value - previous));
        previous = value;
    }
    uint32_t size = GUINT32_TO_LE((uint32_t)(at - start - 4));
    memcpy(start, &size, sizeof size);
    return at;
}

static void send_chunk(SampleWriter *writer) {
    uint8_t *at = varint_store(writer->buffer, writer->count);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        at = pack_column(writer, column, at);
    g_autoptr(GBytes) packed =
        blob_compress(CHUNK_VERSION, writer->buffer, (size_t)(at - writer->buffer));
    writer->sink.take(writer->sink.context, packed);
    writer->count = 0;
    writer->bits_used = (Sample){0};
}

static void tally_batch(SampleWriter *writer) {
    for (const Addend *next = writer->batch; next < writer->batch + writer->batched; next++) {
        uint32_t tally =
            sums_add(&writer->sums, &next->key, next->hash, next->weight, next->latency);
        if (writer->sink.take) {
            writer->pending[writer->count++].column[COLUMN_TALLY] = tally;
            writer->bits_used.column[COLUMN_TALLY] |= tally;
        }
    }
    writer->batched = 0;
    if (writer->count == CHUNK_SAMPLES)
        send_chunk(writer);
}

void sample_writer_finish(SampleWriter *writer) {
    tally_batch(writer);
    if (writer->count)
        send_chunk(writer);
    sums_finish(&writer->sums);
}

void sample_writer_add(SampleWriter *writer, uint32_t event, uint32_t thread, OpenStack stack,
                       const Sample *sample) {
    Profile *profile = writer->profile;
    /* By value, because perf asks for these fields with every DWARF recording. */
    if (sample->column[COLUMN_DATA_ADDRESS] || sample->column[COLUMN_LATENCY])
        profile->events.at[event].has_memory = true;
    uint64_t time = sample->column[COLUMN_TIME];
    if (time && (!profile->first_time || time < profile->first_time))
        profile->first_time = time;
    profile->last_time = MAX(profile->last_time, time);
    if (writer->sink.take) {
        writer->pending[writer->count + writer->batched] = *sample;
        for (Column column = 0; column < COLUMN_COUNT; column++)
            writer->bits_used.column[column] |= sample->column[column];
    }
    SumKey key = {stack, thread, event};
    size_t hash = sum_key_hash(&key);
    sums_expect(&writer->sums, hash);
    writer->batch[writer->batched++] =
        (Addend){key, hash, sample->column[COLUMN_WEIGHT], sample->column[COLUMN_LATENCY]};
    if (writer->batched == BATCH_SAMPLES)
        tally_batch(writer);
}

static bool unpack_differences(Cursor bytes, uint64_t *values, uint32_t count) {
    uint64_t value = 0;
    for (uint32_t i = 0; i < count; i++)
        values[i] = value += unzigzag(cursor_varint(&bytes));
    return !bytes.failed;
}

static bool unpack_tallies(Cursor bytes, const Profile *profile, uint64_t *values, uint32_t count) {
    const uint32_t *merged = profile->merged_tallies.count ? profile->merged_tallies.at : NULL;
    uint32_t limit = merged ? profile->merged_tallies.count : profile->tallies.count;
    bool all_zero = !cursor_left(&bytes);
    IndexCode code = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint64_t index = all_zero ? 0 : index_decode(&code, &bytes);
        if (index >= limit)
            return false;
        values[i] = merged ? merged[index] : index;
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
        uint64_t *values = chunk->column[column];
        if (column == COLUMN_TALLY)
            sound &= unpack_tallies(bytes, profile, values, chunk->count);
        else if (columns & 1u << column && cursor_left(&bytes))
            sound &= unpack_differences(bytes, values, chunk->count);
        else if (columns & 1u << column)
            memset(values, 0, chunk->count * sizeof *values);
    }
    return (sound && !in.failed) || fail(error, ERROR_INTERNAL, "a chunk of samples is damaged");
}
