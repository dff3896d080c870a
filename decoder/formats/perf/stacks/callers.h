/* Finds the stack of a call chain's callers, which repeat far more often than whole chains do.
 * Every outer part of a chain is cached by a hash of its bytes, so a known chain costs one look-up,
 * and a new one costs little more than its new frames. */
#pragma once

#include "decoder/base/hash.h"
#include "decoder/formats/perf/stacks/chain.h"
#include "decoder/formats/perf/stacks/locator.h"

enum {
    MAX_CALLERS = 1024, /* entries of a chain, after its leaf */
    MAX_CALLERS_IN_BATCH = 64,
};

/* Collisions are negligible at this width, so the cache does not store the chains. */
typedef struct {
    uint64_t hash;
    uint32_t check, stack;
} CachedCallers;

typedef struct {
    Profile *profile;
    Locator *locator;
    const AddressSpace *kernel;
    LossyTable(CachedCallers) cache;
    Vec(struct MissingFrame) missing;
    /* Random factors for each entry, counted from the chain's end, and for what else it depends on.
     */
    uint64_t entry_factors[MAX_CALLERS], versions_factor, shape_factor;
} CallerCache;

void caller_cache_init(CallerCache *cache, Locator *locator, const AddressSpace *kernel);
void caller_cache_clear(CallerCache *cache);

/* The rest of a chain that has just passed a frame. It has at most MAX_CALLERS entries. */
typedef struct {
    Cursor entries;
    CpuMode mode; /* of that frame */
    const AddressSpace *user;
    Hash128 sum;    /* of the terms of all the above */
    uint32_t stack; /* set by callers_find */
} Callers;

static inline Hash128 callers_shape_term(const CallerCache *cache, size_t size, CpuMode mode) {
    return hash_term(pair_key(mode + 1, (uint32_t)size), cache->shape_factor);
}

static inline uint64_t callers_hash(Hash128 sum) {
    return sum.low + sum.high;
}

/* Fills `callers`, and prefetches what callers_find will read. */
static inline void callers_prefetch(const CallerCache *cache, Callers *callers, Cursor entries,
                                    CpuMode mode, const AddressSpace *user) {
    Hash128 sum =
        hash_sum(hash_term(pair_key(user->version, cache->kernel->version), cache->versions_factor),
                 callers_shape_term(cache, cursor_left(&entries), mode));
    callers->entries.at = entries.at;
    callers->entries.end = entries.end;
    callers->entries.big_endian = entries.big_endian;
    callers->mode = mode;
    callers->user = user;
    const uint64_t *factor = cache->entry_factors;
    for (const uint8_t *end = entries.end; end > entries.at; end -= 8)
        sum = hash_sum(sum, hash_term(load_u64(end - 8, false), *factor++));
    callers->sum = sum;
    prefetch_line(lossy_slot(&cache->cache, callers_hash(sum)));
}

/* Interns up to MAX_CALLERS_IN_BATCH of them, whose cache misses overlap. It consumes the chains.
 */
void callers_find(CallerCache *cache, Callers *batch, uint32_t count);
