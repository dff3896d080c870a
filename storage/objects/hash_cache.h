/* Remembers the hashes of files by their file_identity, so that each is read once. */
#pragma once

#include "storage/objects/file_hash.h"

typedef struct HashCache HashCache;

HashCache *hash_cache_new(void);
void hash_cache_free(HashCache *cache);

/* Locks a file's entry, so that only one thread reads or copies it at a time: two copies may not
 * fit on the disk. Gives its hash, which is empty if it is not known. `identity` must stay valid
 * until it is unlocked. */
FileHash hash_cache_lock(HashCache *cache, const char *identity);

/* Gives the same hash, without locking or waiting. */
FileHash hash_cache_peek(HashCache *cache, const char *identity);

/* `hash` is what to remember, or NULL. */
void hash_cache_unlock(HashCache *cache, const char *identity, const FileHash *hash);
