/* Decompresses `perf record -z`: one unterminated zstd frame, split into payloads at arbitrary
 * offsets. */
#pragma once

#include <zstd.h>

#include "decoder/base/cursor.h"
#include "decoder/input/window.h"

enum {
    COMPRESSED2_HEADER_SIZE = 16
};

/* The sizes of a compressed record's parts. */
typedef struct {
    size_t header, payload, padding;
} Framing;

/* The decompression state of one stream. Zero is its initial state. */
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

/* Computes a COMPRESSED2 record's real framing from its two size fields, which perf 6.16 and later
 * may write wrongly. False if they match no known perf bug. */
bool unpacker_frame(Unpacker *unpacker, uint64_t size, uint64_t data_size, Framing *framing);

/* Borrows the payload until unpacker_run returns 0. False if the stream's beginning is missing. */
bool unpacker_feed(Unpacker *unpacker, BlockPool *pool, const uint8_t *payload, size_t size);

/* Appends to `output` and returns the number of bytes: 0 when the payload is used up, -1 if it is
 * damaged. */
ssize_t unpacker_run(Unpacker *unpacker);

/* Whether all input so far has been decompressed and consumed. */
bool unpacker_is_between_records(const Unpacker *unpacker);
