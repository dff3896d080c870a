#include "decoder/base/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20
};

void *with_huge_pages(void *block, size_t size) {
    if (block && size >= HUGE_PAGE) {
        /* From the start of its page: advising a part of a mapping splits it, and then realloc
         * has to copy. */
        size_t lead = (uintptr_t)block % (size_t)getpagesize();
        madvise((char *)block - lead, lead + size, MADV_HUGEPAGE);
    }
    return block;
}

void *pages_new(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        g_error("no memory for a table of %zu bytes", size);
    return with_huge_pages(pages, size);
}

void pages_free(void *pages, size_t size) {
    munmap(pages, size);
}
