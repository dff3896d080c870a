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
