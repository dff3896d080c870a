/* Rows of the table `functions` that recent uploads have looked up, since the next ones mostly have
 * the same names. For storage/ only, in a write transaction. */
#pragma once

#include "storage/db/db.h"

typedef struct KeyCache KeyCache;

typedef struct {
    int64_t key, family_key; /* the latter is 0 for none */
} NameKeys;

KeyCache *key_cache_new(void);
void key_cache_free(KeyCache *cache);

/* Call it first in each transaction. It empties the cache if that is full or out of date. */
void key_cache_check(KeyCache *cache, Db *db);

/* NULL if it lacks the name. */
const NameKeys *key_cache_find(const KeyCache *cache, const char *name);

/* For a row that was read before the transaction wrote to the table, which it may yet undo. */
void key_cache_add(KeyCache *cache, const char *name, NameKeys keys);

/* Tells every server's cache that the transaction changes or deletes rows of the table. */
void key_caches_invalidate(Db *db);
