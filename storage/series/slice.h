/* What a push adds: one process's profile over one span of time, of one or several events. */
#pragma once

#include "decoder/model/profile.h"
#include "storage/catalog/series_builds.h"
#include "storage/series/parts.h"

enum {
    MAX_SLICE_EVENTS = 32,
    MAX_SLICE_BUILDS = 4096,        /* with addresses that have no names */
    MAX_SLICE_DICTIONARY = 2000000, /* as dictionary_rows counts */
};

#define MAX_SLICE_LENGTH DAY_MS

typedef struct {
    char *name, *unit;
    bool is_level;
    uint64_t period, samples, weight;
} SliceEvent;

typedef struct {
    char *service, *labels; /* as in label_set.h; the labels hold the service too */
    int64_t start;
    int64_t length; /* 0 if it is not known: see slice_times.h */

    /* Slices with the same labels, start and digest count once. With `has_id`, the digest holds
     * the sender's own id for the slice, and the start need not be the same. */
    uint64_t digest;
    bool has_id;

    GBytes *packed;
    PartSize size;
    Vec(SliceEvent) events;
    Vec(UnnamedBuild) builds;
} Slice;

/* `packed` is an untrusted packed profile, which this checks. `labels` maps strings to strings,
 * and has a service. The caller sets the digest, and clears the slice whatever the result. */
bool slice_init(Slice *slice, GHashTable *labels, int64_t start, int64_t length, GBytes *packed,
                GError **error);
void slice_clear(Slice *slice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Slice, slice_clear)
