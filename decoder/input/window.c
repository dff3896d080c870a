#include "decoder/input/window.h"

#include <sys/mman.h>
#include <unistd.h>

static Block *block_new(BlockPool *pool) {
    Block *block = pool->spare;
    if (block) {
        pool->spare = block->next_spare;
        allow_bytes(block->data, BLOCK_SIZE);
    } else {
        block = g_malloc(sizeof *block + BLOCK_SIZE);
    }
    *block = (Block){pool, .holders = 1, .data = block->own, .size = BLOCK_SIZE};
    pool->bytes_in_use += BLOCK_SIZE;
    return block;
}

void block_retire(Block *block) {
    block->pool->bytes_in_use -= block->size;
    if (block->data == block->own) {
        block->next_spare = block->pool->spare;
        block->pool->spare = block;
    } else {
        munmap(block->data, block->size);
        g_free(block);
    }
}

void block_pool_clear(BlockPool *pool) {
    while (pool->spare) {
        Block *block = pool->spare;
        pool->spare = block->next_spare;
        g_free(block);
    }
}

void window_init(Window *window, Source *source, BlockPool *pool) {
    Block *block = block_new(pool);
    *window = (Window){.source = source, .block = block, .at = block->data, .end = block->data};
}

void window_clear(Window *window) {
    g_clear_pointer(&window->block, block_release);
    g_clear_error(&window->error);
}

size_t window_room(Window *window) {
    Block *old = window->block;
    allow_bytes(window->end, window_guard_size(window));
    if (old->data + old->size - window->end < WINDOW_MAX_PEEK / 8) {
        size_t size = window_size(window);
        bool reusable = old->holders == 1 && old->data == old->own;
        window->block = reusable ? block_hold(old) : block_new(old->pool);
        window->at = memmove(window->block->data, window->at, size);
        window->end = window->at + size;
        block_release(old);
    }
    return (size_t)(window->block->data + BLOCK_SIZE - window->end);
}

static bool map_more(Window *window) {
    uint64_t offset = window_offset(window);
    Extent extent = window->prefers_mapping ? source_extent(window->source, offset) : (Extent){0};
    if (extent.size < BLOCK_SIZE)
        return false;
    size_t lead = extent.offset % (size_t)getpagesize();
    size_t size = lead + MIN(extent.size, MAPPED_BLOCK_SIZE);
    uint8_t *data =
        mmap(NULL, size, PROT_READ, MAP_SHARED, extent.fd, (off_t)(extent.offset - lead));
    if (data == MAP_FAILED)
        return false;
    Block block = {window->block->pool, .holders = 1, .data = data, .size = size};
    block.pool->bytes_in_use += size;
    block_release(window->block);
    window->block = g_memdup2(&block, sizeof block);
    window->at = data + lead;
    window->end = data + size;
    window->end_offset = offset + size - lead;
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
