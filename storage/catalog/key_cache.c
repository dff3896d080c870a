#include "storage/catalog/key_cache.h"

#include "decoder/base/hash.h"
#include "storage/catalog/changes.h"

enum {
    MAX_BYTES = 8 << 20,
    BYTES_PER_ENTRY = 64 /* beside its text */
};

typedef struct {
    NameKeys keys;
    char name[];
} Entry;

struct KeyCache {
    GHashTable *entries; /* by name */
    const Entry *newest; /* it has the highest key */
    size_t bytes;
    int64_t serial; /* of the last change that it has seen */
};

KeyCache *key_cache_new(void) {
    KeyCache *cache = g_new0(KeyCache, 1);
    cache->entries = g_hash_table_new_full(hash_string, g_str_equal, NULL, g_free);
    return cache;
}

void key_cache_free(KeyCache *cache) {
    g_hash_table_unref(cache->entries);
    g_free(cache);
}

/* A failover to a replica may have lost the last commits. */
static bool has_lost_rows(const KeyCache *cache, Db *db) {
    return cache->newest &&
           db_integer(db, SQL("SELECT key FROM functions WHERE name = ?",
                              sql_text(cache->newest->name))) != cache->newest->keys.key;
}

void key_cache_check(KeyCache *cache, Db *db) {
    int64_t serial = changes_latest(db, NAMES_CHANGED);
    if (serial == cache->serial && cache->bytes < MAX_BYTES && !has_lost_rows(cache, db))
        return;
    g_hash_table_remove_all(cache->entries);
    *cache = (KeyCache){cache->entries, .serial = serial};
}

const NameKeys *key_cache_find(const KeyCache *cache, const char *name) {
    const Entry *entry = g_hash_table_lookup(cache->entries, name);
    return entry ? &entry->keys : NULL;
}

void key_cache_add(KeyCache *cache, const char *name, NameKeys keys) {
    if (cache->bytes >= MAX_BYTES || g_hash_table_contains(cache->entries, name))
        return;
    size_t size = strlen(name) + 1;
    Entry *entry = g_malloc(sizeof *entry + size);
    entry->keys = keys;
    memcpy(entry->name, name, size);
    g_hash_table_insert(cache->entries, entry->name, entry);
    cache->bytes += size + BYTES_PER_ENTRY;
    if (!cache->newest || keys.key > cache->newest->keys.key)
        cache->newest = entry;
}

void key_caches_invalidate(Db *db) {
    changes_note(db, NAMES_CHANGED, sql_text(""));
}
