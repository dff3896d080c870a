/* Compressing originals, some time after their upload. */
#pragma once

#include "storage/store.h"
#include "storage/upkeep/pacer.h"

typedef struct {
    ProfileId id; /* empty if none is left */
    uint64_t size;
    bool is_due; /* not while it is new or awaits a refresh, which would have to expand it again */
} PlainOriginal;

/* The smallest that has not been tried, since that needs the least room. */
bool store_next_plain_original(Store *store, PlainOriginal *next, GError **error);

/* Replaces the file once the compressed one has been read back and found equal. One that does not
 * shrink, or cannot be read, stays as it is for good. After ERROR_DISK_FULL, or ERROR_BUSY from the
 * pacer, it is still to be tried. */
bool store_compress_original(Store *store, const PlainOriginal *plain, Pacer *pacer, void *context,
                             GError **error);
