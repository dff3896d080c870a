/* The body of a push, until it has been decoded. A small one never touches the disk. */
#pragma once

#include "storage/store.h"

typedef struct PushSpool PushSpool;

/* `size` is 0 if it is not announced. No more than an announced size may be appended. */
PushSpool *push_spool_new(Store *store, uint64_t size, GError **error);
void push_spool_free(PushSpool *spool);

bool push_spool_append(PushSpool *spool, const void *data, size_t size, GError **error);
uint64_t push_spool_size(const PushSpool *spool);
uint64_t push_spool_checksum(const PushSpool *spool); /* XXH3 */

/* A descriptor for the caller to close, or -1. */
int push_spool_open(const PushSpool *spool, GError **error);
