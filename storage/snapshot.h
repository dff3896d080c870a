/* Reading the archive. A snapshot sees one state of it, whatever is written meanwhile, and belongs
 * to one thread at a time. Close it soon: it keeps the database's log from being recycled. */
#pragma once

#include "decoder/profile/profile.h"
#include "storage/store.h"

typedef struct Snapshot Snapshot;

Snapshot *snapshot_open(Store *store);
void snapshot_close(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_close)

/* A profile's place in the archive's order: by time, then by arrival. */
typedef struct {
    int64_t time, key;
} ProfileRef;

typedef Vec(ProfileRef) ProfileRefs;

/* Fails with ERROR_NOT_FOUND. */
bool snapshot_find(Snapshot *snapshot, const char *id, ProfileRef *ref, GError **error);

typedef struct {
    GPtrArray *ids;          /* NULL or empty for any */
    const ProfileRef *after; /* only those listed after this one; may be NULL */
    unsigned limit;
} ProfileFilter;

/* Appends the matching profiles, newest first. An unknown id is ERROR_NOT_FOUND. */
bool snapshot_select(Snapshot *snapshot, const ProfileFilter *filter, ProfileRefs *refs,
                     GError **error);

typedef enum {
    DESCRIBE_BRIEFLY,
    DESCRIBE_FULLY, /* with threads, modules and the format's own details */
} Description;

/* A warning that one file would cure has that file's `module`, which is for the caller to take. */
json_t *snapshot_describe(Snapshot *snapshot, ProfileRef ref, Description depth, GError **error);

Profile *snapshot_load(Snapshot *snapshot, ProfileRef ref, GError **error);

/* NULL past the last chunk, and on failure. */
GBytes *snapshot_load_chunk(Snapshot *snapshot, ProfileRef ref, unsigned position, GError **error);

/* A descriptor of the uploaded bytes, or -1. ERROR_NOT_FOUND if they were not kept. */
int snapshot_open_original(Snapshot *snapshot, ProfileRef ref, GError **error);
