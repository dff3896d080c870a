/* `perf record -z`: one zstd frame that is never ended, cut into payloads at arbitrary places. */
#pragma once

#include <zstd.h>

#include "decoder/base/cursor.h"
#include "decoder/input/window.h"

enum {
    COMPRESSED2_HEADER_SIZE = 16
};

/* How the bytes of a compressed record divide. */
typedef struct {
    size_t header, payload, padding;
} Framing;

/* Zero it to start. */
typedef struct {
    ZSTD_DCtx *context;
    ZSTD_inBuffer payload;
    Window output;
    size_t wanted; /* zstd's hint of the input that it needs next */
    bool may_hold_output;

    uint64_t framed, repaired; /* COMPRESSED2 records */
    bool sizes_unset;
    uint64_t chain_left;
} Unpacker;

void unpacker_clear(Unpacker *unpacker);

/* The true framing of a COMPRESSED2 record from the two sizes that it states, which perf 6.16 and
 * later may have got wrong. False if they fit no known fault. */
bool unpacker_frame(Unpacker *unpacker, uint64_t size, uint64_t data_size, Framing *framing);

/* Borrows the payload until unpacker_run gives 0. False if the stream lacks its beginning. */
bool unpacker_feed(Unpacker *unpacker, BlockPool *pool, const uint8_t *payload, size_t size);

/* Appends to `output` and says how much: 0 when the payload is used up, -1 if it is damaged. */
ssize_t unpacker_run(Unpacker *unpacker);

/* Whether everything fed so far has come out and been consumed. */
bool unpacker_is_between_records(const Unpacker *unpacker);
