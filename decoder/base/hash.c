#include "decoder/base/hash.h"

#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t seed;

__attribute__((constructor)) static void choose_seed(void) {
    if (getrandom(&seed, sizeof seed, 0) != sizeof seed)
        g_error("the kernel gives no random numbers");
}

uint64_t hash_bytes(const void *data, size_t size) {
    return XXH3_64bits_withSeed(data, size, seed);
}

uint64_t hash_pair(uint64_t a, uint64_t b) {
    const uint64_t pair[] = {a, b};
    return XXH3_64bits_withSeed(pair, sizeof pair, seed);
}

Hash128 hash_bytes_128(const void *data, size_t size) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(data, size, seed);
    return (Hash128){hash.low64, hash.high64};
}

guint hash_string(gconstpointer text) {
    return (guint)hash_bytes(text, strlen(text));
}
