#include "decoder/base/vec.h"

#include "decoder/base/pages.h"

void *vec_grow(void *items, size_t item_size, uint32_t *capacity, uint64_t wanted) {
    if (wanted >= UINT32_MAX)
        g_error("a table has outgrown its 32-bit index");
    *capacity = (uint32_t)MIN(MAX(wanted, 2 * (uint64_t)*capacity + 8), UINT32_MAX - 1);
    return with_huge_pages(g_realloc_n(items, *capacity, item_size), *capacity * item_size);
}
