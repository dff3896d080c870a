/* Changes to the archive's profiles. Each is one transaction, durable when the function returns. */
#pragma once

#include "decoder/profile/profile.h"
#include "storage/chunk_log.h"
#include "storage/spool.h"

typedef struct {
    uint32_t event;
    const char *function;
    uint64_t self, total;
} FunctionTotal;

/* Everything that comes of decoding an original. */
typedef struct {
    Profile *profile;
    GBytes *packed; /* the same profile */
    ChunkLog *chunks;
    Vec(FunctionTotal) totals;
    GStringChunk *function_names; /* owns the names in `totals` and `hottest` */
    const char *hottest;          /* the function with most self weight of the default event */
} Decoded;

typedef struct {
    const char *name;
    int64_t time;
    GHashTable *labels; /* they win over the profile's own */
    Spool *original;
    bool keep_original;
} NewProfile;

bool store_add_profile(Store *store, const NewProfile *new, const Decoded *decoded, ProfileId *id,
                       GError **error);
