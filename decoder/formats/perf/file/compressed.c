#include "decoder/formats/perf/file/compressed.h"

enum {
    ZSTD_BLOCK_HEADER_SIZE = 3,
    LARGEST_PAYLOAD = UINT16_MAX - COMPRESSED2_HEADER_SIZE,
};

void unpacker_clear(Unpacker *unpacker) {
    ZSTD_freeDCtx(g_steal_pointer(&unpacker->context));
    window_clear(&unpacker->output);
}

/* In the faulty framings only header fields are wrong; every compressed byte is there, in order.
 *
 * - With --aio, `size` is exact and unpadded and `data_size` is never written.
 * - Otherwise the padded size wraps at 16 bits, and the padding is then not written.
 * - If one drain of a ring needs several records, the first one's `data_size` covers the chain,
 *   whose other records are framed as with --aio. */
bool unpacker_frame(Unpacker *unpacker, uint64_t size, uint64_t data_size, Framing *framing) {
    uint64_t padded = (COMPRESSED2_HEADER_SIZE + data_size + 7) & ~UINT64_C(7);
    bool agree = data_size && data_size <= UINT32_MAX && (padded & UINT16_MAX) == size;
    /* The first record decides, because later ones hold stale bytes that could agree by chance. */
    if (unpacker->framed++ == 0)
        unpacker->sizes_unset = !agree;

    *framing = (Framing){.header = COMPRESSED2_HEADER_SIZE};
    if (unpacker->sizes_unset || unpacker->chain_left) {
        if (size <= COMPRESSED2_HEADER_SIZE ||
            (unpacker->chain_left && size > unpacker->chain_left))
            return false;
        framing->payload = size - COMPRESSED2_HEADER_SIZE;
        unpacker->chain_left -= MIN(size, unpacker->chain_left);
    } else if (!agree) {
        return false;
    } else if (padded == size) {
        framing->payload = data_size;
        framing->padding = size - COMPRESSED2_HEADER_SIZE - data_size;
        return true;
    } else {
        framing->payload = MIN(data_size, LARGEST_PAYLOAD);
        unpacker->chain_left = data_size - framing->payload;
    }
    unpacker->repaired++;
    return true;
}

bool unpacker_feed(Unpacker *unpacker, BlockPool *pool, const uint8_t *payload, size_t size) {
    if (!unpacker->context) {
        if (size >= 4 && load_u32(payload, false) != ZSTD_MAGICNUMBER)
            return false;
        unpacker->context = ZSTD_createDCtx();
        if (!unpacker->context)
            g_error("no memory for zstd");
        window_init(&unpacker->output, NULL, pool);
    }
    unpacker->payload = (ZSTD_inBuffer){.src = payload, .size = size};
    return true;
}

ssize_t unpacker_run(Unpacker *unpacker) {
    while (unpacker->payload.pos < unpacker->payload.size || unpacker->may_hold_output) {
        ZSTD_outBuffer out = {.size = window_room(&unpacker->output)};
        out.dst = unpacker->output.end;
        unpacker->wanted = ZSTD_decompressStream(unpacker->context, &out, &unpacker->payload);
        if (ZSTD_isError(unpacker->wanted))
            return -1;
        unpacker->may_hold_output = out.pos == out.size;
        window_appended(&unpacker->output, out.pos);
        if (out.pos)
            return (ssize_t)out.pos;
    }
    return 0;
}

bool unpacker_is_between_records(const Unpacker *unpacker) {
    bool between_blocks = unpacker->wanted == 0 || unpacker->wanted == ZSTD_BLOCK_HEADER_SIZE;
    return !unpacker->context || (between_blocks && window_size(&unpacker->output) == 0);
}
