/* A sample's call chain, read one address at a time. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/formats/perf/file/format.h"

typedef struct {
    Cursor rest;
    CpuMode mode;
    bool after_marker;
} Chain;

/* `mode` is the sample's, and holds until the first marker. */
static inline Chain chain_over(const Cursor *entries, CpuMode mode) {
    return (Chain){{entries->at, entries->end, entries->big_endian}, mode, .after_marker = true};
}

static inline bool is_chain_address(uint64_t entry) {
    return entry < (uint64_t)CONTEXT_LOWEST;
}

/* Reads the address that identifies the next frame. All but the first in each mode are return
 * addresses, so 1 is subtracted. */
static inline bool chain_next(Chain *chain, uint64_t *address) {
    while (cursor_left(&chain->rest)) {
        int64_t entry = (int64_t)cursor_u64(&chain->rest);
        if (is_chain_address((uint64_t)entry)) {
            *address = (uint64_t)entry - (entry && !chain->after_marker);
            chain->after_marker = false;
            return true;
        }
        chain->after_marker = true;
        chain->mode = entry == CONTEXT_USER ? MODE_USER : MODE_UNKNOWN;
        if (entry == CONTEXT_KERNEL)
            chain->mode = MODE_KERNEL;
        if (entry == CONTEXT_USER_DEFERRED)
            cursor_skip(&chain->rest, 8); /* a cookie */
    }
    return false;
}

/* Reads the leaf of a chain that starts as usual, with the marker of its sample's mode and an
 * address. False if it does not. */
static inline bool chain_take_usual_leaf(Cursor *entries, CpuMode mode, uint64_t *leaf) {
    int64_t marker = (int64_t)cursor_u64(entries);
    *leaf = cursor_u64(entries);
    return !entries->failed && is_chain_address(*leaf) &&
           ((marker == CONTEXT_USER && mode == MODE_USER) ||
            (marker == CONTEXT_KERNEL && mode == MODE_KERNEL));
}

/* Whether the user frames come in a later record, which has the same cookie. */
static inline bool chain_is_deferred(const Cursor *entries, uint64_t *cookie) {
    if (cursor_left(entries) < 16 ||
        (int64_t)load_u64(entries->end - 16, entries->big_endian) != CONTEXT_USER_DEFERRED)
        return false;
    *cookie = load_u64(entries->end - 8, entries->big_endian);
    return true;
}

/* Whether it has exactly `count` frames. This is quick if it has fewer entries. */
static inline bool chain_has_frames(const Cursor *entries, unsigned count) {
    if (G_LIKELY(cursor_left(entries) / 8 < count))
        return false;
    unsigned frames = 0;
    for (const uint8_t *entry = entries->at; entry < entries->end; entry += 8)
        frames += is_chain_address(load_u64(entry, entries->big_endian));
    return frames == count;
}
