/* A stable sort by a number, in one pass for each byte in which the numbers differ. It is several
 * times as fast as qsort. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t SortKey(const void *item);

/* Inlined, so that `size` and `key` are constants. */
__attribute__((always_inline)) static inline void radix_sort(void *items, uint32_t count,
                                                             size_t size, SortKey *key) {
    char *from = items;
    uint64_t differing = 0;
    for (uint32_t i = 1; i < count; i++)
        differing |= key(from + i * size) ^ key(from);
    if (!differing)
        return;
    g_autofree char *spare = g_malloc_n(count, size);
    char *to = spare;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(differing >> shift))
            continue;
        uint32_t next[256 + 1] = {0};
        for (uint32_t i = 0; i < count; i++)
            next[(uint8_t)(key(from + i * size) >> shift) + 1]++;
        for (unsigned byte = 1; byte < 256; byte++)
            next[byte] += next[byte - 1];
        for (uint32_t i = 0; i < count; i++)
            memcpy(to + next[(uint8_t)(key(from + i * size) >> shift)]++ * size, from + i * size,
                   size);
        char *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * size);
}

#define vec_radix_sort(vec, key) radix_sort((vec)->at, (vec)->count, sizeof *(vec)->at, (key))
