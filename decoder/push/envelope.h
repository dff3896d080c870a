/* What the reader of each push protocol is given, and what it gives. */
#pragma once

#include "decoder/formats/common/reader.h"

/* What a push says of one of its profiles. Times are Unix milliseconds, and 0 where it says none.
 */
typedef struct {
    json_t *labels; /* an object of strings, which the server checks; may be NULL */
    int64_t start, length;
    /* The same whenever the profile is sent again, and not seeded. 0 stands for the whole body's.
     */
    uint64_t digest;
    bool has_id; /* the digest holds the sender's id for it, and it has no time */
} SliceHead;

/* Both are borrowed. */
typedef struct {
    void (*take)(void *context, const SliceHead *head, const Profile *profile);
    void *context;
} SliceSink;

typedef struct {
    Source *body;
    const json_t *request; /* what the route passes on of the query and the headers */
    const DecodeOptions *options;
    SliceSink slices;
} Envelope;

/* If it fails, none of the slices that it has given is stored. */
typedef bool EnvelopeReader(const Envelope *envelope, GError **error);
