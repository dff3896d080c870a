/* Puts kernel records in time order. perf drains the CPUs' ring buffers in turn, so a sample can
 * precede the mapping that it needs. But no record is older than the newest one from two rounds
 * before. */
#pragma once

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

typedef void RecordHandler(void *context, const Record *record, uint32_t attr, uint64_t time);

/* The queue of records that are not yet known to be in order. */
typedef struct {
    RecordHandler *handle;
    void *context;
    const BlockPool *pool;
    bool big_endian;

    Vec(QueuedRecord) queue, merge_buffer;
    uint64_t newest, newest_at_last_round, released_until;
    size_t reserved_bytes; /* pool bytes that others hold, which do not count towards the limit */
    uint64_t late;         /* records that came after later ones had been handled */
} Order;

static inline Order order_make(RecordHandler *handle, void *context, const BlockPool *pool,
                               bool big_endian) {
    return (Order){.handle = handle, .context = context, .pool = pool, .big_endian = big_endian};
}

/* Records with equal times keep their order. One with time 0 is handled at once. */
void order_add(Order *order, const Record *record, uint32_t attr, uint64_t time);
void order_end_round(Order *order);
/* Handles the records up to `time`, for callers that know a safe time without rounds. */
void order_release(Order *order, uint64_t time);
void order_flush(Order *order);

/* Drops the records that are still queued. */
void order_clear(Order *order);
