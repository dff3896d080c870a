/* The body of an upload in flight, in a staged file. One thread writes it. */
#pragma once

#include "storage/objects/object_store.h"

typedef struct Spool Spool;

/* Claims `expected` bytes of the archive's limit at once, and any more as they come. */
Spool *spool_new(DataFolder *folder, uint64_t expected, GError **error);

/* Deletes the bytes, unless they have become an object. */
void spool_free(Spool *spool);

bool spool_append(Spool *spool, const void *data, size_t size, GError **error);
uint64_t spool_size(const Spool *spool);
uint64_t spool_checksum(const Spool *spool); /* XXH3 */

/* A read-only descriptor, which sees bytes as they are appended; or -1. */
int spool_open_reader(const Spool *spool, GError **error);

typedef enum {
    SPOOL_UNTRIED, /* it is plain, and compressing it is left for later */
    SPOOL_PLAIN,   /* compressing it does not pay */
    SPOOL_COMPRESSED,
} SpoolForm;

/* Once all bytes have come: compresses a small body, for which a background job would cost several
 * times as much. After a failure it is still SPOOL_UNTRIED. Readers keep the plain bytes. */
void spool_compress_if_small(Spool *spool);
SpoolForm spool_form(const Spool *spool);
uint64_t spool_stored_size(const Spool *spool); /* of that form */

/* Waits until the bytes are on disk. */
bool spool_sync(Spool *spool, GError **error);

/* Makes it a durable object, under a key that must be free. */
bool spool_put(Spool *spool, ObjectStore *objects, const char *key, GError **error);
