/* A sliding window over a source. Bytes are mapped or read once, in blocks, and parsed in place. To
 * keep them for longer, take a reference to their block instead of copying them. */
#pragma once

#include "decoder/base/fuzzing.h"
#include "decoder/input/block.h"

enum {
    WINDOW_MAX_PEEK = 128 << 10,
    WINDOW_GUARD_SIZE = 256, /* bytes past the end that are poisoned in fuzzing builds */
    WINDOW_BLOCKS_AHEAD = 3,
};

/* A block that is mapped ahead of the read position. */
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
    bool prefers_mapping; /* map the source instead of reading it, if it is a file */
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

/* Ensures that `size` bytes, at most WINDOW_MAX_PEEK, are available at `at`, reading more if
 * needed. This invalidates pointers into the window unless their block is referenced. */
static inline bool window_has(Window *window, size_t size) {
    return G_LIKELY(window_size(window) >= size) || window_fill(window, size);
}

/* Consumes any number of bytes, appending them to `out` unless it is NULL. False if there were
 * fewer. */
bool window_consume(Window *window, uint64_t size, GString *out);

/* Appends up to `size` bytes from `offset`, which is not yet consumed, and consumes nothing. */
void window_look_ahead(Window *window, uint64_t offset, uint64_t size, GString *out);

/* For an owner that appends bytes itself: makes room at `end` and returns how much. window_size
 * must be below WINDOW_MAX_PEEK. */
size_t window_room(Window *window);

static inline size_t window_guard_size(const Window *window) {
    return MIN(WINDOW_GUARD_SIZE,
               (size_t)(window->block->data + window->block->size - window->end));
}

static inline void window_appended(Window *window, size_t size) {
    window->end += size;
    window->end_offset += size;
    poison_bytes(window->end, window_guard_size(window));
}

/* If reading the source failed, moves that error to `error` and returns false. */
bool window_check(Window *window, GError **error);
