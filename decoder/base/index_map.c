#include "decoder/base/index_map.h"

#include <glib.h>
#include <sys/mman.h>

#include "decoder/base/hash.h"

enum {
    HUGE_PAGE = 2 << 20
};

typedef struct IndexSlot {
    uint64_t key;
    uint32_t subkey;
    uint32_t successor; /* the index plus one, so that zeroed memory is an empty table */
} IndexSlot;

static IndexSlot *probe(const IndexMap *map, uint64_t key, uint32_t subkey) {
    for (size_t i = hash_pair(key, subkey);; i++) {
        IndexSlot *slot = &map->slots[i & map->mask];
        if (!slot->successor || (slot->key == key && slot->subkey == subkey))
            return slot;
    }
}

/* Probes land anywhere, so with small pages a large table also misses the TLB each time. */
static IndexSlot *new_slots(size_t count) {
    size_t size = count * sizeof(IndexSlot);
    if (size < HUGE_PAGE)
        return g_malloc0(size);
    IndexSlot *slots = aligned_alloc(HUGE_PAGE, size);
    if (!slots)
        g_error("failed to allocate %zu bytes", size);
    madvise(slots, size, MADV_HUGEPAGE);
    return memset(slots, 0, size);
}

static void grow(IndexMap *map) {
    IndexMap old = *map;
    map->mask = old.slots ? 2 * old.mask + 1 : 15;
    map->slots = new_slots(map->mask + 1);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].successor)
            *probe(map, old.slots[i].key, old.slots[i].subkey) = old.slots[i];
    g_free(old.slots);
}

uint32_t index_map_find(const IndexMap *map, uint64_t key, uint32_t subkey) {
    return map->slots ? probe(map, key, subkey)->successor - 1 : NO_INDEX;
}

uint32_t index_map_intern(IndexMap *map, uint64_t key, uint32_t subkey, uint32_t fresh) {
    if (G_UNLIKELY(!map->slots || map->count > map->mask / 3 * 2))
        grow(map);
    IndexSlot *slot = probe(map, key, subkey);
    if (!slot->successor) {
        *slot = (IndexSlot){key, subkey, fresh + 1};
        map->count++;
    }
    return slot->successor - 1;
}

void index_map_clear(IndexMap *map) {
    g_free(map->slots);
    *map = (IndexMap){0};
}
