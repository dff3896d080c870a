/* Puts kernel records in time order. perf drains one ring per CPU in turn, so a sample can precede
 * the mapping that it needs; but nothing in a round is older than the round before last. */
#pragma once

#include "decoder/base/vec.h"
#include "decoder/formats/perf/file/records.h"

/* A record that waits where it was read. */
typedef struct {
    uint64_t time;
    Block *block;
    uint32_t body_at;
    uint16_t size, misc;
    uint16_t type, attr;
} Queued;

typedef void RecordHandler(void *context, const Record *record, uint32_t attr, uint64_t time);

/* Set the first four members and zero the rest. */
typedef struct {
    RecordHandler *handle;
    void *context;
    const BlockPool *pool;
    bool big_endian;

    Vec(Queued) queue, spare;
    uint64_t newest, newest_at_last_round, released_until;
    size_t reserved_bytes; /* of the pool's, held by others and so not a reason to release early */
    uint64_t late;         /* records that came after later ones had been handled */
} Order;

/* Records with equal times keep their order. One with time 0 is handled at once. */
void order_add(Order *order, const Record *record, uint32_t attr, uint64_t time);
void order_end_round(Order *order);
/* Handles what is no later than `time`, for callers that know more than rounds tell. */
void order_release(Order *order, uint64_t time);
void order_flush(Order *order);

/* Drops whatever still waits. */
void order_clear(Order *order);
