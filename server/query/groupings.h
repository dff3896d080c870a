/* The ways in which `top` can group: by frame, thread, tag or label, or by a column of each sample.
 */
#pragma once

#include "server/query/calls.h"

typedef struct {
    const SampleChunk *chunk;
    uint32_t index;
    uint64_t cache_line; /* the recording machine's, in bytes */
} SampleView;

/* A grouping with a key is named by a prefix, such as "tag:", and then the key. */
typedef enum {
    UNKEYED,
    KEYED_BY_TAG,
    KEYED_BY_LABEL,
} Keying;

typedef struct {
    const char *by;
    Keying keying;
    TreeKey tree_key; /* used if there is neither a key nor a `name` */

    /* Sets `out` to a key's row name. Without `sample_key`, keys are the profile's threads. */
    void (*name)(const Profile *profile, uint64_t key, GString *out);
    /* False if the sample does not tell, and so is in no row. */
    bool (*sample_key)(const SampleView *sample, uint64_t *key);
    uint32_t columns;
    bool is_by_id; /* of a process or a thread */
} Grouping;

/* NULL, with the choices, if there is no such grouping. */
const Grouping *grouping_named(const char *by, GError **error);
