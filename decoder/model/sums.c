#include "decoder/model/sums.h"

#include "decoder/base/fuzzing.h"
#include "decoder/base/hash.h"
#include "decoder/base/pages.h"

enum {
    FIRST_SLOTS = 1 << TABLE_BITS(10, 2),
    PREFETCH_DISTANCE = 16 /* addends */
};

static inline size_t sum_key_hash(const SumKey *key) {
    return hash_pair(pair_key(key->stack.callers, key->stack.leaf),
                     pair_key(key->event, key->thread));
}

void sums_init(Sums *sums) {
    *sums = (Sums){pages_new(FIRST_SLOTS * sizeof(Sum)), FIRST_SLOTS - 1};
}

static void free_slots(Sums *sums) {
    if (sums->slots)
        pages_free(g_steal_pointer(&sums->slots), (sums->mask + 1) * sizeof(Sum));
}

void sums_clear(Sums *sums) {
    free_slots(sums);
    vec_clear(&sums->latencies);
}

/* A slot whose sample count is at its maximum is skipped, so its key gets a second tally. */
static inline Sum *slot_for(const Sums *sums, const SumKey *key, size_t hash) {
    for (;; hash++) {
        Sum *slot = &sums->slots[hash & sums->mask];
        if (G_LIKELY(memcmp(&slot->key, key, sizeof *key) == 0 && slot->samples != UINT32_MAX) ||
            !slot->samples)
            return slot;
    }
}

G_GNUC_NO_INLINE static void grow(Sums *sums) {
    Sums old = *sums;
    if (sums->count >= NO_INDEX / 2)
        g_error("a table has outgrown its 32-bit index");
    sums->mask = 2 * old.mask + 1;
    sums->slots = pages_new((sums->mask + 1) * sizeof(Sum));
    for (const Sum *sum = old.slots; sum <= old.slots + old.mask; sum++) {
        if (!sum->samples)
            continue;
        size_t hash = sum_key_hash(&sum->key);
        while (sums->slots[hash & sums->mask].samples)
            hash++;
        sums->slots[hash & sums->mask] = *sum;
    }
    free_slots(&old);
}

static inline uint32_t add_one(Sums *sums, const Addend *addend, size_t hash) {
    if (G_UNLIKELY(sums->count > sums->mask / 5 * 4))
        grow(sums);
    Sum *slot = slot_for(sums, &addend->key, hash);
    if (!slot->samples++) {
        slot->key = addend->key;
        slot->tally = sums->count++;
    }
    slot->weight += addend->weight;
    if (G_UNLIKELY(addend->latency)) {
        vec_extend(&sums->latencies, slot->tally + 1);
        sums->latencies.at[slot->tally] += addend->latency;
    }
    return slot->tally;
}

void sums_add(Sums *sums, const Addend *addends, uint32_t count, uint32_t *tallies) {
    size_t hashes[PREFETCH_DISTANCE];
    for (uint32_t i = 0; i < count + PREFETCH_DISTANCE; i++) {
        size_t *hash = &hashes[i % PREFETCH_DISTANCE];
        if (i >= PREFETCH_DISTANCE)
            tallies[i - PREFETCH_DISTANCE] = add_one(sums, &addends[i - PREFETCH_DISTANCE], *hash);
        if (i < count) {
            *hash = sum_key_hash(&addends[i].key);
            prefetch_line(&sums->slots[*hash & sums->mask]);
        }
    }
}

/* Leaves are not interned: they repeat only between threads and events, and cost less than an
 * index. Their rows are in the order of their tallies, which packs well. */
void sums_finish(Sums *sums, Profile *profile) {
    g_autofree uint32_t *leaves = table_new(uint32_t, sums->count);
    vec_extend(&profile->tallies, sums->count);
    for (const Sum *sum = sums->slots; sum <= sums->slots + sums->mask; sum++) {
        if (!sum->samples)
            continue;
        const SumKey *key = &sum->key;
        uint64_t latency = sum->tally < sums->latencies.count ? sums->latencies.at[sum->tally] : 0;
        profile->tallies.at[sum->tally] =
            (Tally){key->event,  key->thread, key->stack.callers, NO_TAGS, sum->samples,
                    sum->weight, latency};
        leaves[sum->tally] = key->stack.leaf;
    }
    sums_clear(sums);
    for (uint32_t i = 0; i < sums->count; i++) {
        uint32_t *stack = &profile->tallies.at[i].stack;
        if (leaves[i] != NO_INDEX)
            *stack = vec_push(&profile->stacks, (Stack){*stack, leaves[i]});
    }
}
