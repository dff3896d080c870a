#include "decoder/input/block.h"

#include <sys/mman.h>
#include <unistd.h>

#include "decoder/base/fuzzing.h"

enum {
    MAPPED_BY_ONE_FAULT = 64 << 10
};

Block *block_new(BlockPool *pool) {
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
    *block = (Block){pool, .holders = 1, .data = data, .size = size, .errand = {fault_in, block}};
    async_task_offer(&block->errand);
    return block;
}

/* What is past the usual size is in the next block too. */
static size_t counted_size(const Block *block) {
    return MIN(block->size, MAPPED_BLOCK_SIZE);
}

void block_begin_use(Block *block) {
    async_task_withdraw(&block->errand);
    block->pool->bytes_in_use += counted_size(block);
}

static void unmap(void *context) {
    const Block *block = context;
    munmap(block->data, block->size);
}

static void finish_unmapping(BlockPool *pool) {
    if (pool->unmapping)
        async_task_finish(&pool->unmapping->errand);
    g_clear_pointer(&pool->unmapping, g_free);
}

void block_retire(Block *block) {
    BlockPool *pool = block->pool;
    pool->bytes_in_use -= counted_size(block);
    if (block->data == block->own) {
        block->next_spare = pool->spare;
        pool->spare = block;
        return;
    }
    finish_unmapping(pool);
    pool->unmapping = block;
    block->errand.run = unmap;
    async_task_offer(&block->errand);
}

void block_pool_clear(BlockPool *pool) {
    finish_unmapping(pool);
    while (pool->spare) {
        Block *block = pool->spare;
        pool->spare = block->next_spare;
        g_free(block);
    }
}
