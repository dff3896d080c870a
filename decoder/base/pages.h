/* Large tables are read at random, and with small pages each such read also misses the TLB. */
#pragma once

#include <glib.h>

enum {
    CACHE_LINE = 64
};

/* Asks for huge pages behind a block from malloc, if it is large, and gives the block back. It
 * takes effect on the parts that have not been written yet. `block` may be NULL. */
void *with_huge_pages(void *block, size_t size);

/* Zeroed memory that starts at a page, for tables whose rows must not straddle cache lines. */
void *pages_new(size_t size);
void pages_free(void *pages, size_t size);

/* Starts to fetch a byte into the cache. GCC drops a call to a function that only prefetches,
 * unless something in it seems to have an effect. */
static inline void expect_byte(const void *at) {
    __builtin_prefetch(at);
    __asm__ volatile("");
}

static inline void expect_bytes(const void *start, size_t size) {
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        expect_byte((const char *)start + offset);
}

/* g_new0 for a table that may be large, and will be written all over. */
void *table_allocate(size_t count, size_t size);
#define table_new(Type, count) ((Type *)table_allocate((count), sizeof(Type)))
