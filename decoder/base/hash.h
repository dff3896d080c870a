/* Hashing for keys that come from uploads. The seed is random for each process, so that nobody
 * can prepare keys that collide. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high;
} Hash128;

extern uint64_t hash_seed;

/* It runs at the program's start. A forked process calls it again, before it has any table. */
void hash_choose_seed(void);

uint64_t hash_bytes(const void *data, size_t size);
static inline uint64_t hash_pair(uint64_t a, uint64_t b) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (a ^ hash_seed) * odd;
    hash = ((hash ^ hash >> 29) + b) * (hash_seed | 1);
    hash = (hash ^ hash >> 32) * odd;
    return hash ^ hash >> 32;
}

/* Collisions are negligible at this width, so a cache keyed by it need not store the input. */
Hash128 hash_bytes_128(const void *data, size_t size);

/* One term of a hash that is a sum, from which it can be subtracted again. Each place in the sum
 * needs a random `factor` of its own. */
static inline Hash128 hash_term(uint64_t value, uint64_t factor) {
#ifdef __SIZEOF_INT128__
    __uint128_t product = (__uint128_t)value * factor;
    return (Hash128){(uint64_t)product, (uint64_t)(product >> 64)};
#else
    return (Hash128){hash_pair(value, factor), hash_pair(factor, value)};
#endif
}

static inline Hash128 hash_sum(Hash128 a, Hash128 b) {
    return (Hash128){a.low + b.low, a.high + b.high};
}

static inline Hash128 hash_difference(Hash128 a, Hash128 b) {
    return (Hash128){a.low - b.low, a.high - b.high};
}

/* A GHashFunc for strings. */
guint hash_string(gconstpointer text);
