/* A hash table from a 96-bit key to an array index. It interns the model's rows, so it uses open
 * addressing and a look-up reads one cache line. A zeroed IndexMap is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NO_INDEX UINT32_MAX

typedef struct {
    struct IndexSlot *slots;
    size_t mask, count;
} IndexMap;

static inline uint64_t pair_key(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

/* NO_INDEX if the key is absent. */
uint32_t index_map_find(const IndexMap *map, uint64_t key, uint32_t subkey);

/* Prefetches the key's hash slot. */
void index_map_prefetch(const IndexMap *map, uint64_t key, uint32_t subkey);

/* Returns the key's index. An absent key is inserted with the index `fresh`. */
uint32_t index_map_intern(IndexMap *map, uint64_t key, uint32_t subkey, uint32_t fresh);

void index_map_clear(IndexMap *map);
