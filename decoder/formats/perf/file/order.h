/* Puts kernel records in time order. perf drains the CPUs' ring buffers in turn, so a sample can
 * precede the mapping that it needs. But no record is older than the newest one from two rounds
 * before. */
#pragma once

#include "decoder/base/pages.h"
#include "decoder/base/vec.h"
#include "decoder/formats/perf/file/records.h"

/* A queued record. Its body stays in the block that it was read into. */
typedef struct {
    uint64_t time;
    Block *block;
    uint32_t body_at;
    uint16_t size, misc;
    uint16_t type, attr;
} QueuedRecord;

static inline QueuedRecord queued_record(const Record *record, uint32_t attr, uint64_t time) {
    return (QueuedRecord){
        .time = time,
        .block = record->block,
        .body_at = (uint32_t)(record->body.at - record->block->data),
        .size = (uint16_t)cursor_left(&record->body),
        .misc = record->misc,
        .type = (uint16_t)record->type,
        .attr = (uint16_t)attr,
    };
}

static inline const uint8_t *queued_record_body(const QueuedRecord *record) {
    return record->block->data + record->body_at;
}

/* Prefetches for a handler that has come to `records[index]`. */
static inline void queued_records_prefetch(const QueuedRecord *records, uint32_t index,
                                           uint32_t count) {
    enum {
        LOOK_AHEAD = 12,
        FIELDS_SIZE = 320, /* of a sample with registers, up to its stack dump */
    };
    if (index + LOOK_AHEAD >= count)
        return;
    const QueuedRecord *ahead = &records[index + LOOK_AHEAD];
    const uint8_t *body = queued_record_body(ahead);
    prefetch_line(body);
    prefetch_line(body + 64);
    prefetch_line(body + ahead->size - 1);
    if (ahead->size > FIELDS_SIZE)
        prefetch_range(body, FIELDS_SIZE);
}

/* Handles at least the first of `count` records, and returns how many. */
typedef uint32_t RecordHandler(void *context, const QueuedRecord *records, uint32_t count);

/* The queue of records that are not yet known to be in order. */
typedef struct {
    RecordHandler *handle;
    void *context;
    const BlockPool *pool;

    Vec(QueuedRecord) queue, merge_buffer;
    Vec(uint32_t) descents; /* the records in the queue that are older than the one before */
    uint64_t newest, newest_at_last_round, released_until;
    size_t reserved_bytes; /* pool bytes that others hold, which do not count towards the limit */
    uint64_t late;         /* records that came after later ones had been handled */
} Order;

static inline Order order_make(RecordHandler *handle, void *context, const BlockPool *pool) {
    return (Order){.handle = handle, .context = context, .pool = pool};
}

/* Records with equal times keep their order. One with time 0 is handled at once. */
void order_add(Order *order, const Record *record, uint32_t attr, uint64_t time);

/* The same in two steps, for records that have times and one block: the caller writes up to `count`
 * of them to the room, and then says how many. */
QueuedRecord *order_room(Order *order, uint32_t count);
void order_added(Order *order, uint32_t count);

void order_end_round(Order *order);
/* Handles the records up to `time`, for callers that know a safe time without rounds. */
void order_release(Order *order, uint64_t time);
void order_flush(Order *order);

/* Drops the records that are still queued. */
void order_clear(Order *order);
