/* Splits a stream into records, and decompresses compressed ones. */
#pragma once

#include "decoder/formats/perf/file/compressed.h"
#include "decoder/formats/perf/file/format.h"

typedef struct {
    uint32_t type;
    uint16_t misc;
    Cursor body;
    Block *block; /* take a reference to keep `body` past the next record */
} Record;

typedef enum {
    STREAM_OPEN,
    STREAM_WHOLE,
    STREAM_CUT,       /* it ends inside a record, or before its stated size */
    STREAM_LOST_TAIL, /* the last compressed block was never written */
    STREAM_RESTARTED, /* another recording starts at `offset` */
    STREAM_DAMAGED,   /* the bytes at `offset` are not a record */
    STREAM_CONTINUED, /* its compressed data carries on from an earlier file */
    STREAM_TOO_LARGE,
} StreamState;

typedef struct {
    Window *input;
    uint64_t end; /* UINT64_MAX if it runs to the end of the input */
    bool big_endian;
    uint64_t *expansion_left; /* how many more bytes may be decompressed */

    StreamState state;
    uint64_t offset; /* of the record that was read last */
    Unpacker unpacker;
    uint64_t attached; /* bytes that follow the last record, outside its size */
} RecordStream;

void record_stream_clear(RecordStream *stream);

/* False at the end; `state` then says how the stream ended. */
bool record_stream_next(RecordStream *stream, Record *record);

/* The next bytes, as far as they are in the window, belong to the stream and are not compressed. A
 * caller may read whole samples from them, and move the window past those. */
Cursor record_stream_ahead(const RecordStream *stream);

/* Appends the payload that follows a tracing-data record. A payload that is not taken is
 * skipped. */
void record_stream_take_attached(RecordStream *stream, GString *out);
