/* The ways in which `top` can group: by frame, by thread, or by a column of each sample. */
#pragma once

#include "server/query/calls.h"

typedef struct {
    const SampleChunk *chunk;
    uint32_t index;
    uint64_t cache_line; /* the recording machine's, in bytes */
} SampleView;

typedef struct {
    const char *by;
    TreeKey tree_key; /* used if there is no `name` */

    /* Sets `out` to a key's row name. Without `sample_key`, keys are the profile's threads. */
    void (*name)(const Profile *profile, uint64_t key, GString *out);
    /* False if the sample does not tell, and so is in no row. */
    bool (*sample_key)(const SampleView *sample, uint64_t *key);
    uint32_t columns;
} Grouping;

/* NULL, with the choices, if there is no such grouping. */
const Grouping *grouping_named(const char *by, GError **error);
