#include "decoder/formats/perf/file/records.h"

enum {
    HIGHEST_PLAUSIBLE_TYPE = 0xffff,
    LONGEST_MESSAGE = 1024,
    MAX_ATTACHED_SIZE = 512 << 20
};

static bool stop(RecordStream *stream, StreamState state) {
    stream->state = state;
    return false;
}

void record_stream_clear(RecordStream *stream) {
    unpacker_clear(&stream->unpacker);
}

static inline uint16_t stated_size(const Window *window, bool big_endian) {
    return load_u16(window->at + 6, big_endian);
}

static inline void take_record(Window *window, size_t size, bool big_endian, Record *record) {
    record->type = load_u32(window->at, big_endian);
    record->misc = load_u16(window->at + 4, big_endian);
    record->body = (Cursor){window->at + RECORD_HEADER_SIZE, window->at + size, big_endian, false};
    record->block = window->block;
    window->at += size;
}

/* The next whole record of the unpacked stream. False if it needs another compressed record. */
static bool next_unpacked(RecordStream *stream, Record *record) {
    Window *plain = &stream->unpacker.output;
    for (;;) {
        if (window_size(plain) >= RECORD_HEADER_SIZE) {
            size_t size = stated_size(plain, stream->big_endian);
            if (size < RECORD_HEADER_SIZE)
                return stop(stream, STREAM_DAMAGED);
            if (size <= window_size(plain)) {
                take_record(plain, size, stream->big_endian, record);
                return true;
            }
        }
        ssize_t got = unpacker_run(&stream->unpacker);
        if (got < 0)
            return stop(stream, STREAM_DAMAGED);
        if ((uint64_t)got > *stream->expansion_left)
            return stop(stream, STREAM_TOO_LARGE);
        *stream->expansion_left -= (uint64_t)got;
        if (got == 0)
            return false;
    }
}

static bool input_has(RecordStream *stream, size_t size) {
    if (size > stream->end - stream->offset)
        return stop(stream, STREAM_DAMAGED);
    return window_has(stream->input, size) || stop(stream, STREAM_CUT);
}

static bool start_unpacking(RecordStream *stream, uint32_t type) {
    Window *input = stream->input;
    size_t size = stated_size(input, stream->big_endian);
    Framing framing = {.header = RECORD_HEADER_SIZE, .payload = size - RECORD_HEADER_SIZE};
    if (type == RECORD_COMPRESSED2) {
        if (!input_has(stream, COMPRESSED2_HEADER_SIZE))
            return false;
        uint64_t data_size = load_u64(input->at + RECORD_HEADER_SIZE, stream->big_endian);
        if (!unpacker_frame(&stream->unpacker, size, data_size, &framing))
            return stop(stream, STREAM_DAMAGED);
    } else if (size < RECORD_HEADER_SIZE) {
        return stop(stream, STREAM_DAMAGED);
    }
    size_t total = framing.header + framing.payload + framing.padding;
    if (total > stream->end - stream->offset)
        return stop(stream, STREAM_DAMAGED);
    /* If the payload is truncated, its complete zstd blocks can still be decompressed. */
    bool whole = window_has(input, total);
    size_t available = MIN(framing.payload, window_size(input) - framing.header);
    if (!unpacker_feed(&stream->unpacker, input->block->pool, input->at + framing.header,
                       available))
        return stop(stream, STREAM_CONTINUED);
    input->at += MIN(total, window_size(input));
    stream->attached = !whole; /* makes the next read report the truncation */
    return true;
}

/* `perf record -o - 2>&1` mixes perf's messages into the pipe, between records. */
static bool skip_message(Window *input) {
    for (size_t length = 0; length < LONGEST_MESSAGE && window_has(input, length + 1); length++) {
        uint8_t byte = input->at[length];
        /* A newline as the very last byte is the type field of a truncated record. */
        if (byte == '\n')
            return window_has(input, 2) && window_consume(input, length + 1, NULL);
        if (byte < ' ' && byte != '\t' && byte != '\r')
            return false;
    }
    return false;
}

static bool finish(RecordStream *stream) {
    if (stream->end != UINT64_MAX && stream->offset < stream->end)
        return stop(stream, STREAM_CUT);
    return stop(stream,
                unpacker_is_between_records(&stream->unpacker) ? STREAM_WHOLE : STREAM_LOST_TAIL);
}

static bool next_uncompressed(RecordStream *stream, Record *record) {
    size_t size = stated_size(stream->input, stream->big_endian);
    if (size < RECORD_HEADER_SIZE)
        return stop(stream, STREAM_DAMAGED);
    if (!input_has(stream, size))
        return false;
    take_record(stream->input, size, stream->big_endian, record);
    Cursor body = record->body;
    if (G_UNLIKELY(record->type == RECORD_HEADER_TRACING_DATA))
        stream->attached = cursor_u32(&body);
    if (G_UNLIKELY(record->type == RECORD_AUXTRACE))
        stream->attached = cursor_u64(&body);
    return stream->attached <= stream->end - stream->offset - size || stop(stream, STREAM_DAMAGED);
}

void record_stream_take_attached(RecordStream *stream, GString *out) {
    if (!window_consume(stream->input, stream->attached,
                        stream->attached <= MAX_ATTACHED_SIZE ? out : NULL))
        stop(stream, STREAM_CUT);
    stream->attached = 0;
}

bool record_stream_next(RecordStream *stream, Record *record) {
    Window *input = stream->input;
    while (stream->state == STREAM_OPEN) {
        if (stream->unpacker.context && next_unpacked(stream, record))
            return true;
        if (G_UNLIKELY(stream->attached) && stream->state == STREAM_OPEN)
            record_stream_take_attached(stream, NULL);
        if (stream->state != STREAM_OPEN)
            break;
        stream->offset = window_offset(input);
        if (stream->offset == stream->end || !window_has(input, 1))
            return finish(stream);

        uint32_t type = window_has(input, RECORD_HEADER_SIZE)
                            ? load_u32(input->at, stream->big_endian)
                            : UINT32_MAX;
        if (G_UNLIKELY(type > HIGHEST_PLAUSIBLE_TYPE)) {
            Cursor rest = cursor_over(input->at, window_size(input), false);
            if (cursor_starts_with(rest, stream->big_endian ? SWAPPED_MAGIC : MAGIC))
                return stop(stream, STREAM_RESTARTED);
            if (stream->end != UINT64_MAX || !skip_message(input))
                return input_has(stream, RECORD_HEADER_SIZE) && stop(stream, STREAM_DAMAGED);
        } else if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2) {
            start_unpacking(stream, type);
        } else if (next_uncompressed(stream, record)) {
            /* perf ends a round when zstd has taken its records, not when they are written. */
            if (type != RECORD_FINISHED_ROUND || unpacker_is_between_records(&stream->unpacker))
                return true;
        }
    }
    return false;
}

Cursor record_stream_ahead(const RecordStream *stream) {
    const Window *input = stream->input;
    bool is_at_record =
        stream->state == STREAM_OPEN && !stream->unpacker.context && !stream->attached;
    size_t size = is_at_record ? MIN(window_size(input), stream->end - window_offset(input)) : 0;
    return cursor_over(input->at, size, stream->big_endian);
}
