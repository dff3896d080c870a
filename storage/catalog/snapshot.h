/* Reading the archive. A snapshot sees one state of it, whatever is written meanwhile, and belongs
 * to one thread at a time. Close it soon: it keeps the database's log from being recycled. */
#pragma once

#include "decoder/base/deadline.h"
#include "decoder/model/outline.h"
#include "storage/store.h"

typedef struct Snapshot Snapshot;

Snapshot *snapshot_open(Store *store);
void snapshot_close(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_close)

/* Once it has passed, long reads fail with ERROR_TOO_COSTLY. It must outlast the snapshot. */
void snapshot_set_deadline(Snapshot *snapshot, Deadline *deadline);

/* A profile's place in the archive's order: by time, then by arrival. */
typedef struct {
    int64_t time, key;
} ProfileRef;

typedef Vec(ProfileRef) ProfileRefs;

/* Fails with ERROR_NOT_FOUND. */
bool snapshot_find(Snapshot *snapshot, const char *id, ProfileRef *ref, GError **error);

/* A profile without the label has the empty value. */
typedef struct {
    char *name;
    json_t *values; /* an array: the label has one of these or, if `negated`, none */
    bool negated;
} LabelMatch;

/* All of it must hold. */
typedef struct {
    GPtrArray *ids; /* NULL or empty for any */
    Vec(LabelMatch) matches;
    int64_t from, to; /* both included */
    const char *text; /* in the name, note, command or labels, in any ASCII case; may be NULL */
    const ProfileRef *after; /* only those listed after this one; may be NULL */
    unsigned limit;
} ProfileFilter;

/* Appends the matching profiles, newest first. An unknown id is ERROR_NOT_FOUND. */
bool snapshot_select(Snapshot *snapshot, const ProfileFilter *filter, ProfileRefs *refs,
                     GError **error);

/* An array of the values that a label has anywhere in the archive. */
json_t *snapshot_label_values(Snapshot *snapshot, const char *name, GError **error);

/* These profiles' labels, as an object of sorted arrays. */
json_t *snapshot_labels(Snapshot *snapshot, const ProfileRefs *refs, GError **error);

/* Rows of these profiles' events: each name and in how many `profiles` it is, commonest first. */
json_t *snapshot_events(Snapshot *snapshot, const ProfileRefs *refs, GError **error);

/* A descriptor of the file that the first of them to have one has attached at `path`, or -1. */
int snapshot_open_source(Snapshot *snapshot, const ProfileRefs *refs, const char *path);

typedef enum {
    DESCRIBE_BRIEFLY,
    DESCRIBE_FULLY, /* with threads, modules and the format's own details */
} Description;

/* A warning that one file would cure has that file's `module`, which is for the caller to take. */
json_t *snapshot_describe(Snapshot *snapshot, ProfileRef ref, Description depth, GError **error);

Profile *snapshot_load(Snapshot *snapshot, ProfileRef ref, Detail detail, GError **error);

/* NULL if it has none. */
GBytes *snapshot_load_first_view(Snapshot *snapshot, ProfileRef ref);

/* NULL past the last chunk, and on failure. */
GBytes *snapshot_load_chunk(Snapshot *snapshot, ProfileRef ref, unsigned position, GError **error);
