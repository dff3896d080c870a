/* Compressing large originals, some time after their upload. */
#pragma once

#include "storage/catalog/leases.h"
#include "storage/upkeep/pacer.h"

typedef struct {
    ProfileId id; /* empty if none is left */
    uint64_t size;
    Lease lease; /* empty if all that are left are too recent, or await a refresh */
} PlainOriginal;

/* Claims the smallest that has not been tried, since that needs the least room. */
bool store_claim_plain_original(Store *store, PlainOriginal *next, GError **error);

/* Replaces the file once the compressed one has been read back and found equal. One that does not
 * shrink, or cannot be read, stays as it is for good. After ERROR_DISK_FULL, or ERROR_BUSY from the
 * pacer, it is still to be tried. The lease ends in any case. */
bool store_compress_original(Store *store, const PlainOriginal *plain, Pacer *pacer, void *context,
                             GError **error);
