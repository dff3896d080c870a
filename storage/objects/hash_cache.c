#include "storage/objects/hash_cache.h"

#include <pthread.h>

#include "decoder/base/hash.h"

enum {
    MAX_REMEMBERED = 4096
};

struct HashCache {
    pthread_mutex_t mutex;
    pthread_cond_t unlocked;
    GHashTable *hashes; /* by identity */
    GHashTable *locked; /* identities */
};

HashCache *hash_cache_new(void) {
    HashCache *cache = g_new(HashCache, 1);
    *cache = (HashCache){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                         g_hash_table_new_full(hash_string, g_str_equal, g_free, g_free),
                         g_hash_table_new(hash_string, g_str_equal)};
    return cache;
}

void hash_cache_free(HashCache *cache) {
    g_hash_table_unref(cache->hashes);
    g_hash_table_unref(cache->locked);
    g_free(cache);
}

FileHash hash_cache_lock(HashCache *cache, const char *identity) {
    pthread_mutex_lock(&cache->mutex);
    while (g_hash_table_contains(cache->locked, identity))
        pthread_cond_wait(&cache->unlocked, &cache->mutex);
    g_hash_table_add(cache->locked, (gpointer)identity);
    const FileHash *known = g_hash_table_lookup(cache->hashes, identity);
    FileHash hash = known ? *known : (FileHash){0};
    pthread_mutex_unlock(&cache->mutex);
    return hash;
}

FileHash hash_cache_peek(HashCache *cache, const char *identity) {
    pthread_mutex_lock(&cache->mutex);
    const FileHash *known = g_hash_table_lookup(cache->hashes, identity);
    FileHash hash = known ? *known : (FileHash){0};
    pthread_mutex_unlock(&cache->mutex);
    return hash;
}

void hash_cache_unlock(HashCache *cache, const char *identity, const FileHash *hash) {
    pthread_mutex_lock(&cache->mutex);
    if (g_hash_table_size(cache->hashes) >= MAX_REMEMBERED)
        g_hash_table_remove_all(cache->hashes);
    if (hash)
        g_hash_table_insert(cache->hashes, g_strdup(identity), g_memdup2(hash, sizeof *hash));
    g_hash_table_remove(cache->locked, identity);
    pthread_cond_broadcast(&cache->unlocked);
    pthread_mutex_unlock(&cache->mutex);
}
