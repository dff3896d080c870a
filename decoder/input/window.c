#include "decoder/input/window.h"

void window_init(Window *window, Source *source, BlockPool *pool) {
    Block *block = block_new(pool);
    *window = (Window){.source = source, .block = block, .at = block->data, .end = block->data};
}

void window_clear(Window *window) {
    while (window->ahead_count) {
        Block *unused = window->ahead[--window->ahead_count].block;
        block_begin_use(unused);
        block_unref(unused);
    }
    g_clear_pointer(&window->block, block_unref);
    g_clear_error(&window->error);
}

size_t window_room(Window *window) {
    Block *old = window->block;
    unpoison_bytes(window->end, window_guard_size(window));
    if (old->data + old->size - window->end < WINDOW_MAX_PEEK / 8) {
        size_t size = window_size(window);
        bool reusable = old->refcount == 1 && old->data == old->buffer;
        window->block = reusable ? block_ref(old) : block_new(old->pool);
        window->at = memmove(window->block->data, window->at, size);
        window->end = window->at + size;
        block_unref(old);
    }
    return (size_t)(window->block->data + BLOCK_SIZE - window->end);
}

/* Maps a block from `offset`, if enough of the source is available there. */
static bool map_ahead(Window *window, uint64_t offset) {
    Extent extent = source_extent(window->source, offset);
    extent.size = MIN(extent.size, WINDOW_MAX_PEEK + MAPPED_BLOCK_SIZE);
    Block *block = extent.size < BLOCK_SIZE ? NULL : block_map(window->block->pool, extent);
    if (block)
        window->ahead[window->ahead_count++] = (BlockAhead){block, offset + extent.size};
    return block != NULL;
}

static bool map_more(Window *window) {
    uint64_t offset = window_offset(window);
    if (!window->ahead_count && !(window->prefers_mapping && map_ahead(window, offset)))
        return false;
    BlockAhead next = window->ahead[0], last = window->ahead[--window->ahead_count];
    memmove(window->ahead, window->ahead + 1, window->ahead_count * sizeof next);
    block_begin_use(next.block);
    block_unref(window->block);
    window->block = next.block;
    window->end_offset = next.end_offset;
    window->end = next.block->data + next.block->size;
    window->at = window->end - (next.end_offset - offset);
    while (window->ahead_count < WINDOW_BLOCKS_AHEAD &&
           map_ahead(window, last.end_offset - WINDOW_MAX_PEEK))
        last = window->ahead[window->ahead_count - 1];
    return true;
}

bool window_fill(Window *window, size_t size) {
    while (window_size(window) < size && !window->ended && !map_more(window)) {
        size_t room = window_room(window);
        ssize_t got = window->source->read(window->source, window->end_offset, window->end, room,
                                           &window->error);
        window_appended(window, (size_t)MAX(got, 0));
        window->ended = got <= 0;
    }
    return window_size(window) >= size;
}

bool window_consume(Window *window, uint64_t size, GString *out) {
    while (size && window_has(window, 1)) {
        size_t step = MIN(size, window_size(window));
        if (out)
            g_string_append_len(out, (const char *)window->at, (gssize)step);
        window->at += step;
        size -= step;
    }
    return size == 0;
}

void window_look_ahead(Window *window, uint64_t offset, uint64_t size, GString *out) {
    if (offset < window_offset(window))
        return;
    if (offset < window->end_offset) {
        size_t held = (size_t)(window->end_offset - offset), step = MIN(held, size);
        g_string_append_len(out, (const char *)window->end - held, (gssize)step);
        offset += step;
        size -= step;
    }
    if (!window->ended && !source_append(window->source, offset, size, out, &window->error))
        window->ended = true;
}

bool window_check(Window *window, GError **error) {
    if (!window->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&window->error));
    return false;
}
