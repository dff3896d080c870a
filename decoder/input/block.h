/* Pieces of input, read or mapped, that last as long as anybody holds them. */
#pragma once

#include "decoder/base/async_task.h"
#include "decoder/input/source.h"

enum {
    BLOCK_SIZE = 512 << 10,
    MAPPED_BLOCK_SIZE = 4 << 20,
};

/* Recycles blocks. Zero it to start; it must outlive its blocks. */
typedef struct {
    struct Block *spare;
    struct Block *unmapping; /* the mapped block that was released last */
    size_t bytes_in_use;
} BlockPool;

typedef struct Block {
    BlockPool *pool;
    struct Block *next_spare;
    unsigned holders;
    uint8_t *data; /* `own`, or a part of a file, which is read-only */
    size_t size;
    AsyncTask errand; /* maps its pages in, or out */
    uint8_t own[];
} Block;

void block_pool_clear(BlockPool *pool);

/* BLOCK_SIZE bytes to read into. */
Block *block_new(BlockPool *pool);

/* Maps an extent, so that the block ends with it. NULL if that fails. Another core may fault its
 * pages in meanwhile, until block_begin_use. */
Block *block_map(BlockPool *pool, Extent extent);

/* A mapped block counts as in use from here on. Call it before any release. */
void block_begin_use(Block *block);

static inline Block *block_hold(Block *block) {
    block->holders++;
    return block;
}

void block_retire(Block *block);

static inline void block_release(Block *block) {
    if (G_UNLIKELY(!--block->holders))
        block_retire(block);
}
