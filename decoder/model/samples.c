#include "decoder/model/samples.h"

#include "decoder/base/async_task.h"
#include "decoder/base/pages.h"
#include "decoder/model/sums.h"

enum {
    ADDENDS_AHEAD = 128
};

/* The samples of one chunk. */
typedef struct {
    uint32_t count;
    uint32_t columns_used; /* a bit for each that is filled in; the others are all zeros */
    Interval span;
    /* Single samples have no tags, so until the end an OpenStack's leaf takes the place of those.
     */
    Tally addends[CHUNK_SAMPLES];
    /* The padding keeps the columns out of the same cache sets. */
    uint64_t column[COLUMN_COUNT][CHUNK_SAMPLES + CACHE_LINE];
} SampleBatch;

/* Tallies and packs a full batch on a helper thread, while the reader fills the other batch. */
typedef struct {
    AsyncTask task;
    SampleBatch *batch;
    Sums sums;
    uint32_t tallies[CHUNK_SAMPLES];
    GString *scratch; /* NULL if samples are only tallied */
    GBytes *packed;
} Packer;

struct SampleWriter {
    Profile *profile;
    ChunkSink sink;
    SampleBatch *filling;
    Packer *packer;
    uint8_t time_marks[MAX_EVENTS]; /* each event's TimeMark; 0 before its first sample */
};

static void keep_chunk(void *chunks, GBytes *packed) {
    g_ptr_array_add(chunks, g_bytes_ref(packed));
}

ChunkSink chunks_kept_in(GPtrArray *chunks) {
    return (ChunkSink){keep_chunk, chunks};
}

static GBytes *pack_chunk(const Packer *packer) {
    const SampleBatch *batch = packer->batch;
    ChunkColumns chunk = {batch->count, batch->span,
                          packer->sums.tallies.count > 1 ? packer->tallies : NULL};
    for (Column column = COLUMN_TIME; column < COLUMN_COUNT; column++)
        if (batch->columns_used & 1u << column)
            chunk.column[column] = batch->column[column];
    return sample_chunk_pack(&chunk, packer->scratch);
}

static void pack_batch(void *context) {
    Packer *packer = context;
    sums_add(&packer->sums, packer->batch->addends, packer->batch->count, packer->tallies);
    if (packer->scratch)
        packer->packed = pack_chunk(packer);
}

SampleWriter *sample_writer_new(Profile *profile, ChunkSink sink) {
    Packer *packer = g_new0(Packer, 1);
    packer->task = async_task_make(pack_batch, packer);
    packer->batch = g_new0(SampleBatch, 1);
    packer->scratch = sink.take ? g_string_new(NULL) : NULL;
    SampleWriter writer = {profile, sink, g_new0(SampleBatch, 1), packer};
    return g_memdup2(&writer, sizeof writer);
}

void sample_writer_free(SampleWriter *writer) {
    Packer *packer = writer->packer;
    async_task_cancel(&packer->task);
    sums_clear(&packer->sums);
    g_clear_pointer(&packer->packed, g_bytes_unref);
    if (packer->scratch)
        g_string_free(packer->scratch, TRUE);
    g_free(packer->batch);
    g_free(packer);
    g_free(writer->filling);
    g_free(writer);
}

/* The sink is called here, so that it always runs on the reader's thread. */
static void await_packer(SampleWriter *writer) {
    async_task_finish(&writer->packer->task);
    g_autoptr(GBytes) packed = g_steal_pointer(&writer->packer->packed);
    if (writer->sink.take && packed)
        writer->sink.take(writer->sink.context, packed);
}

static void submit_batch(SampleWriter *writer) {
    await_packer(writer);
    SampleBatch *done = writer->packer->batch;
    writer->packer->batch = writer->filling;
    async_task_submit(&writer->packer->task);
    done->count = done->columns_used = 0;
    done->span = (Interval){0};
    writer->filling = done;
}

/* Leaves are not interned: they repeat only between threads and events, and cost less than an
 * index. Their rows are in the order of their tallies, which packs well. */
static void close_stacks(Profile *profile) {
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        Tally *tally = &profile->tallies.at[i];
        if (tally->tag_set != NO_INDEX)
            tally->stack = vec_push(&profile->stacks, (Stack){tally->stack, tally->tag_set});
        tally->tag_set = NO_TAGS;
    }
}

void sample_writer_finish(SampleWriter *writer) {
    if (writer->filling->count)
        submit_batch(writer);
    await_packer(writer);
    sums_finish(&writer->packer->sums, writer->profile);
    close_stacks(writer->profile);
}

/* Most recordings use three columns, and the memory of the others is never touched. */
static inline __attribute__((always_inline)) void keep_columns(SampleBatch *batch,
                                                               const Sample *sample) {
#pragma GCC unroll 16
    for (Column column = COLUMN_TIME; column < COLUMN_COUNT; column++) {
        uint64_t value = sample->column[column];
        if (G_UNLIKELY(value && !(batch->columns_used & 1u << column))) {
            memset(batch->column[column], 0, batch->count * sizeof value);
            batch->columns_used |= 1u << column;
        }
        if (batch->columns_used & 1u << column)
            batch->column[column][batch->count] = value;
    }
}

G_GNUC_NO_INLINE static Interval interval_of(SampleWriter *writer, uint32_t event, uint64_t time,
                                             uint64_t weight) {
    if (!writer->time_marks[event])
        writer->time_marks[event] = (uint8_t)event_time_mark(writer->profile, event);
    return sample_interval(writer->time_marks[event], time, weight);
}

static inline __attribute__((always_inline)) void add_sample(SampleWriter *writer, uint32_t event,
                                                             uint32_t thread, OpenStack stack,
                                                             const Sample *sample) {
    Profile *profile = writer->profile;
    const uint64_t *column = sample->column;
    /* By value, because perf asks for these fields with every DWARF recording. */
    if (column[COLUMN_DATA_ADDRESS] || column[COLUMN_LATENCY])
        profile->events.at[event].has_memory = true;
    Interval interval =
        G_LIKELY(writer->time_marks[event] == MARKS_INSTANT)
            ? (Interval){column[COLUMN_TIME], column[COLUMN_TIME]}
            : interval_of(writer, event, column[COLUMN_TIME], column[COLUMN_WEIGHT]);
    profile_cover(profile, interval);
    profile_count(profile, event, 1, column[COLUMN_WEIGHT]);

    SampleBatch *batch = writer->filling;
    if (writer->sink.take) {
        interval_cover(&batch->span, interval);
        keep_columns(batch, sample);
    }
    prefetch_for_writing(&batch->addends[(batch->count + ADDENDS_AHEAD) % CHUNK_SAMPLES]);
    batch->addends[batch->count] = (Tally){
        event, thread, stack.callers, stack.leaf, 1, column[COLUMN_WEIGHT], column[COLUMN_LATENCY]};
    if (++batch->count == CHUNK_SAMPLES)
        submit_batch(writer);
}

void sample_writer_add(SampleWriter *writer, uint32_t event, uint32_t thread, OpenStack stack,
                       const Sample *sample) {
    add_sample(writer, event, thread, stack, sample);
}

void sample_writer_add_basic(SampleWriter *writer, const BasicSample *samples, uint32_t count) {
    for (const BasicSample *basic = samples; basic < samples + count; basic++) {
        Sample sample = {{[COLUMN_TIME] = basic->time,
                          [COLUMN_WEIGHT] = basic->weight,
                          [COLUMN_CPU] = basic->cpu_plus_one}};
        add_sample(writer, basic->event, basic->thread, basic->stack, &sample);
    }
}
