#include "decoder/formats/perf/replay/recording.h"

enum {
    MAX_EARLY_BYTES = 64 << 20, /* less than the queue's limit, which these bytes count towards */
    SAMPLES_IN_RUN = 256,
    SAMPLES_AHEAD = 12, /* are prefetched, assuming equal sizes */
};

RecordStream recording_stream(Recording *recording, Window *input, uint64_t end) {
    return (RecordStream){input, end, recording->header.big_endian,
                          .expansion_left = &recording->expansion_left};
}

/* With --overwrite or --tail-synthesize, a pipe describes its events after their records. */
static bool keep_early(Recording *recording, const Record *record) {
    if (recording->input->block->pool->bytes_in_use > MAX_EARLY_BYTES)
        return false;
    block_ref(record->block);
    vec_push(&recording->early, *record);
    return true;
}

uint64_t recording_queue(Recording *recording, const Record *record) {
    const Attrs *attrs = &recording->attrs;
    if (G_UNLIKELY(!attrs->list.count) && keep_early(recording, record))
        return 0;
    uint32_t attr = attrs_of_record(attrs, record);
    if (record->type == RECORD_SAMPLE && recording->options->progress)
        ++*recording->options->progress;
    if (G_UNLIKELY(attr == NO_INDEX)) {
        if (record->type == RECORD_SAMPLE || !attrs->list.count) {
            recording->replay.losses.unreadable++;
            return 0;
        }
        attr = 0;
    }
    uint64_t time = attr_record_time(&attrs->list.at[attr], record);
    if (G_UNLIKELY(!time) && (record->type == RECORD_MMAP || record->type == RECORD_MMAP2))
        recording->has_start_state = true;
    order_add(&recording->order, record, attr, time);
    return time;
}

/* It stops at whatever recording_queue would treat specially. */
static uint32_t split_samples(const Attrs *attrs, Cursor *bytes, Block *block,
                              QueuedRecord *restrict queued) {
    const uint8_t *at = bytes->at, *end = bytes->end;
    uint32_t count = 0;
    while (count < SAMPLES_IN_RUN && end - at >= RECORD_HEADER_SIZE &&
           load_u32(at, false) == RECORD_SAMPLE) {
        size_t size = load_u16(at + 6, false), left = (size_t)(end - at);
        if (size < RECORD_HEADER_SIZE || size > left)
            break;
        prefetch_line(at + MIN(SAMPLES_AHEAD * size, left));
        Record record = {
            RECORD_SAMPLE, load_u16(at + 4, false), {at + RECORD_HEADER_SIZE, at + size}, block};
        uint32_t attr = attrs_of_record(attrs, &record);
        uint64_t time = attr == NO_INDEX ? 0 : attr_record_time(&attrs->list.at[attr], &record);
        if (!time)
            break;
        queued[count++] = queued_record(&record, attr, time);
        at += size;
    }
    bytes->at = at;
    return count;
}

void recording_queue_samples(Recording *recording, RecordStream *stream) {
    Window *input = stream->input;
    for (uint32_t count = SAMPLES_IN_RUN; count == SAMPLES_IN_RUN && !stream->big_endian;) {
        Cursor bytes = record_stream_ahead(stream);
        count = split_samples(&recording->attrs, &bytes, input->block,
                              order_room(&recording->order, SAMPLES_IN_RUN));
        input->at += bytes.at - input->at;
        if (recording->options->progress)
            *recording->options->progress += count;
        order_added(&recording->order, count);
    }
}

void recording_queue_early(Recording *recording) {
    recording->attrs_came_last = recording->early.count > 0;
    for (uint32_t i = 0; i < recording->early.count; i++) {
        if (recording->attrs.list.count)
            recording_queue(recording, &recording->early.at[i]);
        block_unref(recording->early.at[i].block);
    }
    vec_clear(&recording->early);
}

void recording_note_end(Recording *recording, const RecordStream *stream) {
    recording->compressed_records += stream->unpacker.framed;
    recording->repaired_records += stream->unpacker.repaired;
    if (recording->ending <= STREAM_WHOLE || stream->state == STREAM_TOO_LARGE) {
        recording->ending = stream->state;
        recording->ended_at =
            stream->state == STREAM_CUT ? stream->input->end_offset : stream->offset;
    }
}
