#include "decoder/base/hash.h"

#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_seed;

__attribute__((constructor)) void hash_choose_seed(void) {
    if (getrandom(&hash_seed, sizeof hash_seed, 0) != sizeof hash_seed)
        g_error("the kernel gives no random numbers");
}

uint64_t hash_bytes(const void *data, size_t size) {
    return XXH3_64bits_withSeed(data, size, hash_seed);
}

Hash128 hash_bytes_128(const void *data, size_t size) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(data, size, hash_seed);
    return (Hash128){hash.low64, hash.high64};
}

guint hash_string(gconstpointer text) {
    return (guint)hash_bytes(text, strlen(text));
}
