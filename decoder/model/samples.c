/* A chunk, inside its envelope:
 *
 *     varint  samples
 *     for each column:  u32 size in bytes (0: all zeros), then a varint for each sample
 *
 * Tally indices are stored as in index_code.h, other columns as zigzag differences. */
#include "decoder/model/samples.h"

#include "decoder/base/async_task.h"
#include "decoder/base/cursor.h"
#include "decoder/base/error.h"
#include "decoder/base/pages.h"
#include "decoder/base/varint.h"
#include "decoder/model/compress.h"
#include "decoder/model/index_code.h"
#include "decoder/model/sums.h"
#include "decoder/model/waits.h"

enum {
    CHUNK_VERSION = 2,
    MAX_CHUNK_SIZE = VARINT_MAX_SIZE + COLUMN_COUNT * (4 + CHUNK_SAMPLES * VARINT_MAX_SIZE),
};

/* The samples of one chunk. */
typedef struct {
    uint32_t count;
    uint32_t columns_used; /* a bit for each that is filled in; the others are all zeros */
    Addend addends[CHUNK_SAMPLES];
    uint64_t column[COLUMN_COUNT][CHUNK_SAMPLES + CACHE_LINE]; /* padded out of each other's sets */
} Lot;

/* Tallies and packs a full lot, as an errand, while the reader fills the other. */
typedef struct {
    AsyncTask errand;
    Lot *lot;
    Sums sums;
    uint32_t tallies[CHUNK_SAMPLES];
    uint8_t *buffer; /* NULL if samples are only tallied */
    GBytes *packed;
} Packer;

struct SampleWriter {
    Profile *profile;
    ChunkSink sink;
    Lot *filling;
    Packer *packer;
    uint8_t time_marks[MAX_EVENTS]; /* each event's TimeMark; 0 before its first sample */
};

static void keep_chunk(void *chunks, GBytes *packed) {
    g_ptr_array_add(chunks, g_bytes_ref(packed));
}

ChunkSink chunks_kept_in(GPtrArray *chunks) {
    return (ChunkSink){keep_chunk, chunks};
}

static uint8_t *pack_tallies(const uint32_t *tallies, uint32_t count, uint8_t *at) {
    IndexCode code = {0};
    for (uint32_t i = 0; i < count; i++)
        at = varint_store(at, index_encode(&code, tallies[i]));
    return at;
}

static uint8_t *pack_differences(const uint64_t *values, uint32_t count, uint8_t *at) {
    for (uint64_t i = 0, previous = 0; i < count; previous = values[i++])
        at = varint_store(at, zigzag(values[i] - previous));
    return at;
}

static GBytes *pack_chunk(const Packer *packer) {
    const Lot *lot = packer->lot;
    uint8_t *at = varint_store(packer->buffer, lot->count);
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        uint8_t *start = at += 4;
        if (column == COLUMN_TALLY && packer->sums.count > 1)
            at = pack_tallies(packer->tallies, lot->count, at);
        else if (lot->columns_used & 1u << column)
            at = pack_differences(lot->column[column], lot->count, at);
        uint32_t size = GUINT32_TO_LE((uint32_t)(at - start));
        memcpy(start - 4, &size, sizeof size);
    }
    return blob_compress(CHUNK_VERSION, packer->buffer, (size_t)(at - packer->buffer));
}

static void pack_lot(void *context) {
    Packer *packer = context;
    sums_add(&packer->sums, packer->lot->addends, packer->lot->count, packer->tallies);
    if (packer->buffer)
        packer->packed = pack_chunk(packer);
}

SampleWriter *sample_writer_new(Profile *profile, ChunkSink sink) {
    Packer *packer = g_new0(Packer, 1);
    packer->errand = (AsyncTask){pack_lot, packer};
    packer->lot = g_new0(Lot, 1);
    packer->buffer = sink.take ? g_malloc(MAX_CHUNK_SIZE) : NULL;
    sums_init(&packer->sums);
    SampleWriter writer = {profile, sink, g_new0(Lot, 1), packer};
    return g_memdup2(&writer, sizeof writer);
}

void sample_writer_free(SampleWriter *writer) {
    Packer *packer = writer->packer;
    async_task_withdraw(&packer->errand);
    sums_clear(&packer->sums);
    g_clear_pointer(&packer->packed, g_bytes_unref);
    g_free(packer->buffer);
    g_free(packer->lot);
    g_free(packer);
    g_free(writer->filling);
    g_free(writer);
}

/* The sink is called here, so that it hears only from the reader's thread. */
static void await_packer(SampleWriter *writer) {
    async_task_finish(&writer->packer->errand);
    g_autoptr(GBytes) packed = g_steal_pointer(&writer->packer->packed);
    if (writer->sink.take && packed)
        writer->sink.take(writer->sink.context, packed);
}

static void hand_over_lot(SampleWriter *writer) {
    await_packer(writer);
    Lot *done = writer->packer->lot;
    writer->packer->lot = writer->filling;
    async_task_offer(&writer->packer->errand);
    done->count = done->columns_used = 0;
    writer->filling = done;
}

void sample_writer_finish(SampleWriter *writer) {
    if (writer->filling->count)
        hand_over_lot(writer);
    await_packer(writer);
    sums_finish(&writer->packer->sums, writer->profile);
}

/* Most recordings use three columns, and the memory of the others is never touched. */
static inline void keep_columns(Lot *lot, const Sample *sample) {
#pragma GCC unroll 16
    for (Column column = COLUMN_TIME; column < COLUMN_COUNT; column++) {
        uint64_t value = sample->column[column];
        if (G_UNLIKELY(value && !(lot->columns_used & 1u << column))) {
            memset(lot->column[column], 0, lot->count * sizeof value);
            lot->columns_used |= 1u << column;
        }
        if (lot->columns_used & 1u << column)
            lot->column[column][lot->count] = value;
    }
}

G_GNUC_NO_INLINE static Interval interval_of(SampleWriter *writer, uint32_t event,
                                             const uint64_t *column) {
    if (!writer->time_marks[event])
        writer->time_marks[event] = (uint8_t)event_time_mark(writer->profile, event);
    return sample_interval(writer->time_marks[event], column[COLUMN_TIME], column[COLUMN_WEIGHT]);
}

void sample_writer_add(SampleWriter *writer, uint32_t event, uint32_t thread, OpenStack stack,
                       const Sample *sample) {
    Profile *profile = writer->profile;
    const uint64_t *column = sample->column;
    /* By value, because perf asks for these fields with every DWARF recording. */
    if (column[COLUMN_DATA_ADDRESS] || column[COLUMN_LATENCY])
        profile->events.at[event].has_memory = true;
    profile_cover(profile, G_LIKELY(writer->time_marks[event] == MARKS_INSTANT)
                               ? (Interval){column[COLUMN_TIME], column[COLUMN_TIME]}
                               : interval_of(writer, event, column));
    profile_count(profile, event, 1, column[COLUMN_WEIGHT]);

    Lot *lot = writer->filling;
    if (writer->sink.take)
        keep_columns(lot, sample);
    lot->addends[lot->count] =
        (Addend){{stack, thread, event}, column[COLUMN_WEIGHT], column[COLUMN_LATENCY]};
    if (++lot->count == CHUNK_SAMPLES)
        hand_over_lot(writer);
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
