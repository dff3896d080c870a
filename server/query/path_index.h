/* Finds a call tree's nodes by a hash of their whole path. Unlike a key of parent and call, that is
 * known before the parent is found, so the look-ups of many paths can be prefetched at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A node, with the hash of its path. In the index, node 0 marks a free slot: the root is never
 * looked up. */
typedef struct {
    uint32_t hash, node;
} HashedNode;

/* A zeroed one is empty. */
typedef struct {
    HashedNode *slots;
    size_t mask;
} PathIndex;

/* Seeded, so that nobody can prepare paths that collide. */
uint32_t root_hash(void);

static inline uint32_t path_hash(uint32_t parent_hash, uint32_t call) {
    uint32_t hash = (parent_hash + call) * 0x9e3779b1;
    hash = (hash ^ hash >> 15) * 0x85ebca6b;
    return hash ^ hash >> 16;
}

/* Where probing starts; it goes on at `hash + 1`. */
static inline HashedNode *path_index_slot(const PathIndex *index, uint32_t hash) {
    return &index->slots[hash & index->mask];
}

void path_index_grow(PathIndex *index, size_t count);

/* Call it before adding a node to a tree that has `count`. */
static inline void path_index_reserve(PathIndex *index, size_t count) {
    if (count > index->mask / 3 * 2)
        path_index_grow(index, count);
}

void path_index_clear(PathIndex *index);
