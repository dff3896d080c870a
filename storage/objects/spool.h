/* An upload on its way to becoming an original. One thread writes it. */
#pragma once

#include "storage/store.h"

typedef struct Spool Spool;

/* Claims `expected` bytes of the archive's limit at once, and any more as they come. */
Spool *spool_create(Store *store, uint64_t expected, GError **error);

/* Deletes the bytes, unless a profile has taken them. */
void spool_free(Spool *spool);

bool spool_append(Spool *spool, const void *data, size_t size, GError **error);
uint64_t spool_size(const Spool *spool);
uint64_t spool_checksum(const Spool *spool); /* XXH3 */

/* A read-only descriptor, which sees bytes as they are appended; or -1. */
int spool_open_reader(const Spool *spool, GError **error);

/* Waits until the bytes are on disk. */
bool spool_sync(Spool *spool, GError **error);

/* For storage/ only: makes it the durable original of profile `id`, and of any other that has
 * lost the same bytes. */
bool spool_keep(Spool *spool, const ProfileId *id, GError **error);
