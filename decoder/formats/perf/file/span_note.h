/* perf does not record when it started and stopped, and a process that is blocked leaves no record
 * either. So `stackyard record` appends a note to the file, past the features, where perf ignores
 * it:
 *
 *     u64 start | u64 end | SPAN_NOTE_MAGIC
 *
 * The times are little-endian nanoseconds of CLOCK_MONOTONIC. perf was recording at both. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/model/waits.h"

#define SPAN_NOTE_MAGIC "stackyard span 1"

typedef struct {
    uint64_t start, end;
    char magic[sizeof SPAN_NOTE_MAGIC - 1];
} SpanNote;

static inline SpanNote span_note_of(Interval span) {
    SpanNote note = {GUINT64_TO_LE(span.start), GUINT64_TO_LE(span.end)};
    memcpy(note.magic, SPAN_NOTE_MAGIC, sizeof note.magic);
    return note;
}

/* Zeros if the bytes do not end in a note. */
static inline Interval span_note_read(const void *bytes, size_t size) {
    Cursor in = cursor_over(bytes, size, false);
    cursor_skip(&in, size - sizeof(SpanNote));
    Interval span = {.start = cursor_u64(&in)};
    span.end = cursor_u64(&in);
    bool sound = !in.failed && cursor_starts_with(in, SPAN_NOTE_MAGIC);
    return sound && span.end < FIRST_FALSE_TIME ? span : (Interval){0};
}
