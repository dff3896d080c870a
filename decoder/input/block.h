/* Reference-counted blocks of input, either read into memory or mapped from a file. */
#pragma once

#include "decoder/base/async_task.h"
#include "decoder/input/source.h"

enum {
    BLOCK_SIZE = 512 << 10,
    MAPPED_BLOCK_SIZE = 4 << 20,
};

/* Recycles blocks, and must outlive them. A zeroed pool is empty. */
typedef struct {
    struct Block *free_list;
    struct Block *unmapping; /* the mapped block that was released last */
    size_t bytes_in_use;
} BlockPool;

typedef struct Block {
    BlockPool *pool;
    struct Block *next_free;
    unsigned refcount;
    uint8_t *data; /* `buffer`, or a read-only mapping of part of a file */
    size_t size;
    AsyncTask task; /* faults its pages in, or unmaps them */
    uint8_t buffer[];
} Block;

void block_pool_clear(BlockPool *pool);

/* Returns a block of BLOCK_SIZE bytes to read into. */
Block *block_new(BlockPool *pool);

/* Maps an extent, so that the block ends with it. NULL if that fails. A background thread may fault
 * its pages in until block_begin_use. */
Block *block_map(BlockPool *pool, Extent extent);

/* Counts a mapped block as in use. Call it before releasing the block. */
void block_begin_use(Block *block);

static inline Block *block_ref(Block *block) {
    block->refcount++;
    return block;
}

void block_recycle(Block *block);

static inline void block_unref(Block *block) {
    if (G_UNLIKELY(!--block->refcount))
        block_recycle(block);
}
