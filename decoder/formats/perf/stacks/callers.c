#include "decoder/formats/perf/stacks/callers.h"

enum {
    FIRST_CACHE_BITS = TABLE_BITS(12, 2),
    LAST_CACHE_BITS = TABLE_BITS(20, 4),
};

/* A frame from which on a chain is not in the cache. */
typedef struct MissingFrame {
    Hash128 sum; /* of the chain from this frame outwards */
    uint64_t address;
    uint32_t callee; /* the missing frame before it, or NO_INDEX */
    CpuMode mode;
} MissingFrame;

/* Callers that are not in the cache as a whole. */
typedef struct {
    Callers *callers;
    uint32_t outermost; /* missing frame */
} Miss;

void caller_cache_init(CallerCache *cache, Locator *locator, const AddressSpace *kernel) {
    *cache = (CallerCache){.profile = locator->images->profile,
                           .locator = locator,
                           .kernel = kernel,
                           .versions_factor = hash_pair(0, 1),
                           .shape_factor = hash_pair(1, 1)};
    for (uint32_t i = 0; i < MAX_CALLERS; i++)
        cache->entry_factors[i] = hash_pair(i, 0);
    lossy_init(&cache->cache, FIRST_CACHE_BITS, LAST_CACHE_BITS);
}

void caller_cache_clear(CallerCache *cache) {
    lossy_clear(&cache->cache);
    vec_clear(&cache->missing);
}

static inline CachedCallers key_of(Hash128 sum) {
    return (CachedCallers){callers_hash(sum), (uint32_t)(sum.high >> 8)};
}

static inline bool look_up(const CallerCache *cache, Callers *callers) {
    CachedCallers key = key_of(callers->sum);
    const CachedCallers *cached = lossy_slot(&cache->cache, key.hash);
    callers->stack = cached->stack;
    return ((cached->hash ^ key.hash) | (cached->check ^ key.check)) == 0;
}

/* Notes the next frame as missing, and moves on to its callers. False at the chain's end. */
static inline bool pass_frame(CallerCache *cache, Miss *miss) {
    Callers *callers = miss->callers;
    Chain chain = chain_over(&callers->entries, callers->mode);
    chain.after_marker = false;
    const uint8_t *entry = chain.rest.at, *end = chain.rest.end;
    uint64_t address = 0;
    if (!chain_next(&chain, &address)) {
        callers->stack = EMPTY_STACK;
        return false;
    }
    Hash128 before = callers->sum;
    Hash128 sum =
        hash_difference(before, callers_shape_term(cache, (size_t)(end - entry), callers->mode));
    sum = hash_sum(sum, callers_shape_term(cache, cursor_left(&chain.rest), chain.mode));
    for (; entry < chain.rest.at; entry += 8)
        sum = hash_difference(
            sum, hash_term(load_u64(entry, false), cache->entry_factors[(end - entry) / 8 - 1]));
    prefetch_line(lossy_slot(&cache->cache, callers_hash(sum)));
    callers->sum = sum;
    callers->entries.at = entry;
    callers->mode = chain.mode;
    miss->outermost =
        vec_push(&cache->missing, (MissingFrame){before, address, miss->outermost, chain.mode});
    return true;
}

/* Takes all the chains a frame at a time, until each has reached a stack that is known. */
static void find_known_parts(CallerCache *cache, Miss *misses, uint32_t count) {
    Miss *open[MAX_CALLERS_IN_BATCH];
    for (uint32_t i = 0; i < count; i++)
        open[i] = &misses[i];
    while (count) {
        uint32_t passed = 0;
        for (uint32_t i = 0; i < count; i++)
            if (pass_frame(cache, open[i]))
                open[passed++] = open[i];
        count = 0;
        for (uint32_t i = 0; i < passed; i++) {
            open[count] = open[i];
            count += look_up(cache, open[i]->callers) ? 0 : 1;
        }
    }
}

static inline const AddressSpace *space_of(const CallerCache *cache, const Miss *miss) {
    return space_of_mode(cache->missing.at[miss->outermost].mode, cache->kernel,
                         miss->callers->user);
}

static inline uint32_t locate(CallerCache *cache, const Miss *miss) {
    uint64_t address = cache->missing.at[miss->outermost].address;
    return locator_find(cache->locator, space_of(cache, miss), address)->location;
}

/* NULL if there is no missing frame, or its location may be a new one. */
static inline const CachedAddress *locate_known(CallerCache *cache, const Miss *miss) {
    if (miss->outermost == NO_INDEX)
        return NULL;
    uint64_t address = cache->missing.at[miss->outermost].address;
    return locator_find_cached(cache->locator, space_of(cache, miss), address);
}

/* Moves on to the callee of the outermost missing frame, whose row is `stack`. */
static inline void add_frame(CallerCache *cache, Miss *miss, uint32_t stack) {
    const MissingFrame *frame = &cache->missing.at[miss->outermost];
    CachedCallers key = key_of(frame->sum);
    *lossy_replace(&cache->cache, key.hash) = (CachedCallers){key.hash, key.check, stack};
    miss->callers->stack = stack;
    miss->outermost = frame->callee;
}

/* The cache has lost some stacks that the profile has. Each frame's look-up depends on the one
 * before, so this too takes all the chains a frame at a time. It adds no location, or the order of
 * locations and modules would depend on what was lost, and so on the hash's seed. */
static void follow_existing_rows(CallerCache *cache, Miss *misses, uint32_t count) {
    const Profile *profile = cache->profile;
    Miss *open[MAX_CALLERS_IN_BATCH];
    uint32_t locations[MAX_CALLERS_IN_BATCH];
    for (uint32_t i = 0; i < count; i++)
        open[i] = &misses[i];
    while (count) {
        uint32_t left = 0;
        for (uint32_t i = 0; i < count; i++) {
            Miss *miss = open[left] = open[i];
            const CachedAddress *known = locate_known(cache, miss);
            if (!known)
                continue;
            locations[left] = known->location;
            prefetch_line(&profile->stacks.at[miss->callers->stack + 1]);
            profile_prefetch_stack(profile, miss->callers->stack, locations[left++]);
        }
        count = 0;
        for (uint32_t i = 0; i < left; i++) {
            uint32_t stack = profile_find_stack(profile, open[i]->callers->stack, locations[i]);
            if (stack == NO_INDEX)
                continue;
            add_frame(cache, open[i], stack);
            open[count++] = open[i];
        }
    }
}

void callers_find(CallerCache *cache, Callers *batch, uint32_t count) {
    Miss misses[MAX_CALLERS_IN_BATCH];
    uint32_t miss_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        misses[miss_count] = (Miss){&batch[i], NO_INDEX};
        miss_count += !look_up(cache, &batch[i]);
    }
    if (!miss_count)
        return;
    find_known_parts(cache, misses, miss_count);
    follow_existing_rows(cache, misses, miss_count);
    for (Miss *miss = misses; miss < misses + miss_count; miss++)
        while (miss->outermost != NO_INDEX)
            add_frame(cache, miss,
                      profile_stack(cache->profile, miss->callers->stack, locate(cache, miss)));
    cache->missing.count = 0;
}
