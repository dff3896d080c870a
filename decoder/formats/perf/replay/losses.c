#include "decoder/formats/perf/replay/losses.h"

/* Counts saturate here, so that adding them to each other cannot overflow. */
#define MAX_COUNT (UINT64_C(1) << 60)

static void add(uint64_t *sum, uint64_t count) {
    *sum = MIN(*sum + MIN(count, MAX_COUNT), MAX_COUNT);
}

static void note_throttling(Losses *losses, Cursor *in, bool begins) {
    uint64_t time = cursor_u64(in);
    cursor_skip(in, 8); /* the event's id; the stream's follows */
    uint32_t stream =
        index_map_intern(&losses->streams, cursor_u64(in), 0, losses->throttled_since.count);
    vec_extend(&losses->throttled_since, stream + 1);
    uint64_t *since = &losses->throttled_since.at[stream];
    if (begins)
        losses->throttles++;
    else if (*since && time > *since)
        add(&losses->throttled_time, time - *since);
    *since = begins ? time : 0;
}

bool losses_note(Losses *losses, const Record *record, uint64_t time) {
    Cursor in = record->body;
    if (record->type == RECORD_LOST) {
        cursor_skip(&in, 8); /* the event's id */
        add(&losses->ring_full, cursor_u64(&in));
    } else if (record->type != RECORD_LOST_SAMPLES) {
        note_throttling(losses, &in, record->type == RECORD_THROTTLE);
    } else if (!(record->misc & MISC_LOST_BY_FILTER)) {
        /* The kernel's records have a timestamp, and those that perf writes at exit have none. */
        add(time ? &losses->by_hardware : &losses->perf_summary, cursor_u64(&in));
    }
    return !in.failed;
}

uint64_t losses_dropped(const Losses *losses) {
    return MAX(losses->ring_full, losses->perf_summary) + losses->by_hardware;
}

void losses_clear(Losses *losses) {
    index_map_clear(&losses->streams);
    vec_clear(&losses->throttled_since);
}
