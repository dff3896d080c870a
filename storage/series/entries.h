/* A row's weights: a sparse vector over the keys of a dictionary. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/base/vec.h"

typedef struct {
    uint32_t key;
    uint64_t samples, weight;
} Entry;

typedef Vec(Entry) Entries;

/* Appends entries whose keys ascend. The two streams compress better apart. */
void entries_encode(const Entries *entries, GString *gaps, GString *values);

/* Replaces `entries`. False if the streams are damaged, or a key is not below `key_count`. */
bool entries_decode(Cursor gaps, Cursor values, uint32_t key_count, Entries *entries);

/* Adds vectors up. A zeroed one is empty. The caller keeps the totals from overflowing. */
typedef struct {
    Vec(struct KeySum) sums;
    Vec(uint64_t) used; /* a bit for each key */
} Accumulator;

/* Makes room for keys below `key_count`. */
void accumulator_reserve(Accumulator *accumulator, uint32_t key_count);

/* Weights are multiplied by `scale`. Each key is first replaced by `map[key]`, if there is a map.
 */
void accumulator_add(Accumulator *accumulator, const Entries *entries, const uint32_t *map,
                     uint64_t scale);

/* Moves the sums to `entries`, in the order of their keys, in place of what that held. */
void accumulator_drain(Accumulator *accumulator, Entries *entries);

void accumulator_clear(Accumulator *accumulator);
