#include "decoder/formats/perf/replay/recording.h"

/* Less than the queue's limit, which these bytes count towards. */
enum {
    MAX_EARLY_BYTES = 64 << 20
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
