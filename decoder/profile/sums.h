/* Adds up single samples into a profile's tallies. A sample would wait for memory four times to
 * find its leaf and its tally there. Here it has one slot, which can be fetched beforehand. */
#pragma once

#include "decoder/base/hash.h"
#include "decoder/profile/profile.h"

typedef struct {
    OpenStack stack;
    uint32_t thread, event;
} SumKey;

typedef struct {
    SumKey key;
    uint32_t tally;   /* its index, once the sums are in the profile */
    uint32_t samples; /* 0 in a free slot */
    uint64_t weight;
} Sum;

typedef struct {
    Profile *profile;
    Sum *slots;
    size_t mask;
    uint32_t count;
    Vec(uint64_t) latencies; /* by tally, as far as the last that has any */
} Sums;

/* The profile must have no tallies, and get none from elsewhere. */
void sums_init(Sums *sums, Profile *profile);
void sums_clear(Sums *sums);

static inline size_t sum_key_hash(const SumKey *key) {
    return hash_pair(pair_key(key->stack.callers, key->stack.leaf),
                     pair_key(key->event, key->thread));
}

static inline void sums_expect(const Sums *sums, size_t hash) {
    __builtin_prefetch(&sums->slots[hash & sums->mask]);
}

/* Gives the index of the sample's tally. Its event's totals include it at once. */
uint32_t sums_add(Sums *sums, const SumKey *key, size_t hash, uint64_t weight, uint64_t latency);

/* Gives the profile its tallies. Nothing can be added afterwards. */
void sums_finish(Sums *sums);
