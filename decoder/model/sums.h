/* Adds up single samples into a profile's tallies. Finding a sample's leaf and tally in the profile
 * would cost four cache misses. Here it has one hash slot, which can be prefetched. */
#pragma once

#include "decoder/model/profile.h"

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

/* One sample. */
typedef struct {
    SumKey key;
    uint64_t weight, latency;
} Addend;

typedef struct {
    Sum *slots;
    size_t mask;
    uint32_t count;
    Vec(uint64_t) latencies; /* by tally, as far as the last that has any */
} Sums;

void sums_init(Sums *sums);
void sums_clear(Sums *sums);

/* Writes the index of each addend's tally to `tallies`. It touches no profile, so it can run beside
 * the reader that is filling one. */
void sums_add(Sums *sums, const Addend *addends, uint32_t count, uint32_t *tallies);

/* Gives its tallies to a profile that has none. Nothing can be added afterwards. */
void sums_finish(Sums *sums, Profile *profile);
