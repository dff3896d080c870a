/* The state of one perf.data while it is read. */
#pragma once

#include "decoder/formats/perf/file/header.h"
#include "decoder/formats/perf/replay/replay.h"

typedef struct {
    Window *input;
    const DecodeOptions *options;
    Profile *profile;

    Header header;
    Attrs attrs;
    Features features;
    bool features_applied;
    Images images;
    Vec(Record) early; /* records before the first attribute; each references its block */
    Order order;
    bool has_start_state; /* perf has reported the mappings that existed before it began */
    Replay replay;
    Skids skids;
    uint64_t expansion_left;

    /* For the diagnosis. */
    StreamState ending; /* the state of the first stream that did not end cleanly */
    uint64_t ended_at;
    uint64_t compressed_records, repaired_records;
    uint64_t trace_bytes;
    bool has_trace, has_counts, attrs_came_last;
} Recording;

/* A stream of this recording's records, which ends at offset `end`. */
RecordStream recording_stream(Recording *recording, Window *input, uint64_t end);

/* Finds a kernel record's event and time, and queues it. Returns the time. */
uint64_t recording_queue(Recording *recording, const Record *record);

/* The same, faster, for the samples that come next in the stream. It may leave some. */
void recording_queue_samples(Recording *recording, RecordStream *stream);

/* Queues the records that had to wait for the attributes. */
void recording_queue_early(Recording *recording);

/* Records how a stream ended. */
void recording_note_end(Recording *recording, const RecordStream *stream);

static inline bool recording_was_killed(const Recording *recording) {
    return !recording->header.is_pipe && recording->header.data_end == UINT64_MAX;
}
