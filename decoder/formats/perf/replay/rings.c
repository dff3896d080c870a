#include "decoder/formats/perf/replay/rings.h"

/* A ring is only nearly sorted, so its records stay queued for a round of this many. */
enum {
    RECORDS_PER_ROUND = 1024
};

typedef struct {
    Window window;
    RecordStream stream;
    uint64_t time; /* of its latest record */
} Ring;

static Ring *furthest_behind(Ring *rings, unsigned count) {
    Ring *behind = NULL;
    for (unsigned i = 0; i < count; i++)
        if (rings[i].stream.state == STREAM_OPEN && (!behind || rings[i].time < behind->time))
            behind = &rings[i];
    return behind;
}

static void merge_rings(Recording *recording, Ring *rings, unsigned count) {
    uint64_t safe_time = 0, queued = 0;
    for (Ring *ring; (ring = furthest_behind(rings, count));) {
        if (++queued % RECORDS_PER_ROUND == 0) {
            order_release(&recording->order, safe_time);
            safe_time = ring->time;
        }
        Record record;
        if (record_stream_next(&ring->stream, &record) && replay_wants(record.type)) {
            uint64_t time = recording_queue(recording, &record);
            ring->time = MAX(ring->time, time);
        }
    }
}

void rings_read(Recording *recording) {
    unsigned count = recording->options->ring_count;
    g_autofree Ring *rings = g_new0(Ring, count);
    for (unsigned i = 0; i < count; i++) {
        window_init(&rings[i].window, recording->options->rings[i], recording->input->block->pool);
        rings[i].stream = recording_stream(recording, &rings[i].window, UINT64_MAX);
    }
    recording->order.reserved_bytes = (size_t)count * 3 * BLOCK_SIZE;
    merge_rings(recording, rings, count);
    for (unsigned i = 0; i < count; i++) {
        recording_note_end(recording, &rings[i].stream);
        if (!recording->input->error)
            window_check(&rings[i].window, &recording->input->error);
        record_stream_clear(&rings[i].stream);
        window_clear(&rings[i].window);
    }
}
