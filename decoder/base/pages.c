#include "decoder/base/pages.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    MANY_PAGES = 128 << 10
};

/* Rounds down to a page start, because advising part of a mapping splits it, and then realloc must
 * copy. */
static void advise(void *block, size_t size, int advice) {
    size_t lead = (uintptr_t)block % (size_t)getpagesize();
    madvise((char *)block - lead, lead + size, advice);
}

void *with_huge_pages(void *block, size_t size) {
    if (block && size >= HUGE_PAGE)
        advise(block, size, MADV_HUGEPAGE);
    return block;
}

/* A large block is advised and then cut back to a huge page's boundary, where the free part of the
 * heap then starts. A second huge page would cost a typical push more to zero than it saves. */
void heap_use_huge_pages(void) {
    enum {
        LARGEST_IN_HEAP = 4 * HUGE_PAGE
    };
    static void *volatile lead_in;
    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
    mallopt(M_TRIM_THRESHOLD, LARGEST_IN_HEAP);
    char *block = g_malloc(2 * (size_t)HUGE_PAGE);
    size_t lead = HUGE_PAGE - (uintptr_t)block % HUGE_PAGE;
    madvise(block + lead, HUGE_PAGE, MADV_HUGEPAGE);
    lead_in = g_realloc(block, lead);
    (void)lead_in;
    /* A larger block is mapped: it may stay mostly untouched, and would use up the page. */
    malloc_trim(HUGE_PAGE);
    mallopt(M_MMAP_THRESHOLD, HUGE_PAGE);
}

void *table_allocate(size_t count, size_t size) {
    void *table = with_huge_pages(g_malloc0_n(count, size), count * size);
    if (count * size >= MANY_PAGES) /* one call is cheaper than a fault for each page */
        advise(table, count * size, MADV_POPULATE_WRITE);
    return table;
}
