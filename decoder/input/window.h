/* A sliding view of a source. Bytes are mapped or read once, in blocks, and parsed where they lie;
 * whoever needs them for longer holds their block instead of copying them. */
#pragma once

#include "decoder/base/fuzzing.h"
#include "decoder/input/block.h"

enum {
    WINDOW_MAX_PEEK = 128 << 10,
    WINDOW_GUARD_SIZE = 256, /* past the end, where a fuzzer hears of any read */
    WINDOW_BLOCKS_AHEAD = 3,
};

/* A block that is mapped before its turn. */
typedef struct {
    Block *block;
    uint64_t end_offset;
} BlockAhead;

typedef struct {
    Source *source; /* NULL if the owner appends the bytes itself */
    Block *block;
    uint8_t *at, *end; /* the bytes that are read and not yet consumed */
    uint64_t end_offset;
    /* Each starts with the last WINDOW_MAX_PEEK bytes of the one before. */
    BlockAhead ahead[WINDOW_BLOCKS_AHEAD];
    unsigned ahead_count;
    bool prefers_mapping; /* to reading, where the source is a file */
    bool ended;
    GError *error; /* why the input ended, if reading failed */
} Window;

void window_init(Window *window, Source *source, BlockPool *pool);
void window_clear(Window *window);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, window_clear)

static inline size_t window_size(const Window *window) {
    return (size_t)(window->end - window->at);
}

static inline uint64_t window_offset(const Window *window) {
    return window->end_offset - window_size(window);
}

bool window_fill(Window *window, size_t size);

/* Whether `size` bytes, at most WINDOW_MAX_PEEK, stand at `at`, after reading more if need be.
 * Pointers into the window are then void, unless their block is held. */
static inline bool window_has(Window *window, size_t size) {
    return G_LIKELY(window_size(window) >= size) || window_fill(window, size);
}

/* Consumes any number of bytes, appending them to `out` unless it is NULL. False if there were
 * fewer. */
bool window_consume(Window *window, uint64_t size, GString *out);

/* Appends up to `size` bytes from `offset`, which is not yet consumed, and consumes nothing. */
void window_look_ahead(Window *window, uint64_t offset, uint64_t size, GString *out);

/* For appending by hand: makes room at `end` and says how much. Needs window_size to be below
 * WINDOW_MAX_PEEK. */
size_t window_room(Window *window);

static inline size_t window_guard_size(const Window *window) {
    return MIN(WINDOW_GUARD_SIZE,
               (size_t)(window->block->data + window->block->size - window->end));
}

static inline void window_appended(Window *window, size_t size) {
    window->end += size;
    window->end_offset += size;
    forbid_bytes(window->end, window_guard_size(window));
}

/* Hands over the failure of the source, if there was one, and is then false. */
bool window_check(Window *window, GError **error);
