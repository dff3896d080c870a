/* Huge pages and prefetching for large tables. These are read at random, and with small pages each
 * read also misses the TLB. */
#pragma once

#include <glib.h>

enum {
    CACHE_LINE = 64
};

/* Requests huge pages for a large block from malloc, and returns the block. It affects only the
 * pages that have not been written yet. `block` may be NULL. */
void *with_huge_pages(void *block, size_t size);

/* Has malloc serve its next few megabytes from huge pages, and keep what is freed. For a process so
 * short that page faults would be much of its time. */
void heap_use_huge_pages(void);

/* Prefetches one cache line. The empty asm stops GCC from removing calls to functions that only
 * prefetch. */
static inline void prefetch_line(const void *at) {
    __builtin_prefetch(at);
    __asm__ volatile("");
}

/* The same for a line that will be written, and that another core may have read. */
static inline void prefetch_for_writing(void *at) {
#ifdef __x86_64__ /* compilers avoid this instruction, though no such processor faults on it */
    __asm__ volatile("prefetchw (%0)" : : "r"(at));
#else
    __builtin_prefetch(at, 1);
#endif
}

static inline void prefetch_range(const void *start, size_t size) {
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        prefetch_line((const char *)start + offset);
}

/* Like g_new0, for a table that may be large and will be written throughout. */
void *table_allocate(size_t count, size_t size);
#define table_new(Type, count) ((Type *)table_allocate((count), sizeof(Type)))
