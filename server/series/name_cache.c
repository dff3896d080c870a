#include "server/series/name_cache.h"

#include <pthread.h>

struct NameCache {
    pthread_mutex_t lock;
    GQueue by_use;        /* of BuildNames, the latest first */
    GHashTable *by_build; /* to links of that queue */
    uint64_t bytes, max_bytes;
};

BuildNames *build_names_new(void) {
    return g_atomic_rc_box_new0(BuildNames);
}

static void build_names_clear(gpointer data) {
    BuildNames *names = data;
    vec_clear(&names->addresses);
    g_clear_pointer(&names->profile, profile_free);
}

void build_names_unref(BuildNames *names) {
    g_atomic_rc_box_release_full(names, build_names_clear);
}

#define VEC_BYTES(vec) ((uint64_t)(vec).capacity * sizeof *(vec).at)

static uint64_t size_of(const BuildNames *names) {
    const Profile *profile = names->profile;
    uint64_t size = sizeof *names + 2 * sizeof(GList) + VEC_BYTES(names->addresses);
    if (!profile)
        return size;
    const uint64_t first_chunk_of_text = 64 << 10;
    size += first_chunk_of_text + VEC_BYTES(profile->locations) + VEC_BYTES(profile->frames) +
            VEC_BYTES(profile->functions) + VEC_BYTES(profile->checksums) +
            VEC_BYTES(profile->names.entries);
    for (Name name = 0; name < profile->names.entries.count; name++)
        size += names_size(&profile->names, name) + 1;
    return size;
}

static guint hash_build(gconstpointer build) {
    return (guint)((const Hash128 *)build)->low;
}

static gboolean is_same_build(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(Hash128)) == 0;
}

NameCache *name_cache_new(uint64_t max_bytes) {
    NameCache *cache = g_new(NameCache, 1);
    *cache = (NameCache){PTHREAD_MUTEX_INITIALIZER, G_QUEUE_INIT,
                         g_hash_table_new(hash_build, is_same_build), .max_bytes = max_bytes};
    return cache;
}

static void drop(NameCache *cache, GList *link) {
    BuildNames *names = link->data;
    g_hash_table_remove(cache->by_build, &names->build);
    g_queue_delete_link(&cache->by_use, link);
    cache->bytes -= size_of(names);
    build_names_unref(names);
}

void name_cache_free(NameCache *cache) {
    while (cache->by_use.tail)
        drop(cache, cache->by_use.tail);
    g_hash_table_unref(cache->by_build);
    g_free(cache);
}

static bool is_current(const BuildNames *names, BuildFiles files) {
    return build_files_equal(names->files, files) &&
           (!names->expires || g_get_monotonic_time() < names->expires);
}

BuildNames *name_cache_find(NameCache *cache, Hash128 build, BuildFiles files) {
    BuildNames *names = NULL;
    pthread_mutex_lock(&cache->lock);
    GList *link = g_hash_table_lookup(cache->by_build, &build);
    if (link && is_current(link->data, files)) {
        g_queue_unlink(&cache->by_use, link);
        g_queue_push_head_link(&cache->by_use, link);
        names = g_atomic_rc_box_acquire(link->data);
    } else if (link) {
        drop(cache, link);
    }
    pthread_mutex_unlock(&cache->lock);
    return names;
}

void name_cache_add(NameCache *cache, BuildNames *names) {
    uint64_t size = size_of(names);
    if (size > cache->max_bytes)
        return;
    pthread_mutex_lock(&cache->lock);
    GList *earlier = g_hash_table_lookup(cache->by_build, &names->build);
    if (earlier)
        drop(cache, earlier);
    for (cache->bytes += size; cache->bytes > cache->max_bytes;)
        drop(cache, cache->by_use.tail);
    g_queue_push_head(&cache->by_use, g_atomic_rc_box_acquire(names));
    g_hash_table_insert(cache->by_build, &names->build, cache->by_use.head);
    pthread_mutex_unlock(&cache->lock);
}
