#include "decoder/input/block.h"

#include <sys/mman.h>
#include <unistd.h>

#include "decoder/base/fuzzing.h"

enum {
    MAPPED_BY_ONE_FAULT = 64 << 10
};

Block *block_new(BlockPool *pool) {
    Block *block = pool->free_list;
    if (block) {
        pool->free_list = block->next_free;
        unpoison_bytes(block->data, BLOCK_SIZE);
    } else {
        block = g_malloc(sizeof *block + BLOCK_SIZE);
    }
    *block = (Block){pool, .refcount = 1, .data = block->buffer, .size = BLOCK_SIZE};
    pool->bytes_in_use += BLOCK_SIZE;
    return block;
}

/* Quicker than MADV_POPULATE_READ, which visits every page. */
static void fault_in(void *context) {
    const Block *block = context;
    for (size_t at = 0; at < block->size; at += MAPPED_BY_ONE_FAULT)
        (void)*(volatile const uint8_t *)&block->data[at];
}

Block *block_map(BlockPool *pool, Extent extent) {
    size_t lead = extent.offset % (size_t)getpagesize(), size = lead + extent.size;
    uint8_t *data =
        mmap(NULL, size, PROT_READ, MAP_SHARED, extent.fd, (off_t)(extent.offset - lead));
    if (data == MAP_FAILED)
        return NULL;
    Block *block = g_new(Block, 1);
    *block = (Block){pool, .refcount = 1, .data = data, .size = size};
    block->task = async_task_make(fault_in, block);
    async_task_submit(&block->task);
    return block;
}

/* Bytes beyond the usual size overlap the next block, and are not counted twice. */
static size_t counted_size(const Block *block) {
    return MIN(block->size, MAPPED_BLOCK_SIZE);
}

void block_begin_use(Block *block) {
    async_task_cancel(&block->task);
    block->pool->bytes_in_use += counted_size(block);
}

static void unmap(void *context) {
    const Block *block = context;
    munmap(block->data, block->size);
}

static void finish_unmapping(BlockPool *pool) {
    if (pool->unmapping)
        async_task_finish(&pool->unmapping->task);
    g_clear_pointer(&pool->unmapping, g_free);
}

void block_recycle(Block *block) {
    BlockPool *pool = block->pool;
    pool->bytes_in_use -= counted_size(block);
    if (block->data == block->buffer) {
        block->next_free = pool->free_list;
        pool->free_list = block;
        return;
    }
    finish_unmapping(pool);
    pool->unmapping = block;
    block->task = async_task_make(unmap, block);
    async_task_submit(&block->task);
}

void block_pool_clear(BlockPool *pool) {
    finish_unmapping(pool);
    while (pool->free_list) {
        Block *block = pool->free_list;
        pool->free_list = block->next_free;
        g_free(block);
    }
}
