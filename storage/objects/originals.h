/* The uploaded bytes of each profile, which are kept plain at first and compressed later. */
#pragma once

#include <stdio.h>

#include "storage/catalog/snapshot.h"

typedef struct {
    int fd;
    bool is_compressed;
    Store *store; /* is told what a reading finds; may be NULL */
    ProfileId id;
    uint64_t size, checksum; /* of the uploaded bytes */
    bool has_checksum;
} Original;

#define NO_ORIGINAL ((Original){.fd = -1})

/* ERROR_NOT_FOUND if it was not kept, or is lost. Once open, it outlasts any change to the archive.
 * It is checked first, unless it is a large compressed one, which original_expand checks anyway. */
bool original_open(Snapshot *snapshot, ProfileRef ref, Original *original, GError **error);

/* The same by the profile's id, and unchecked: for a caller that goes on to original_expand. */
bool store_open_original(Store *store, const char *id, Original *original, GError **error);

void original_clear(Original *original);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Original, original_clear)

/* Takes the next piece of the bytes. False ends the reading. */
typedef bool OriginalSink(void *context, const void *data, size_t size, GError **error);

/* Gives the sink, which may be NULL, the uploaded bytes. If they prove to be others, the original
 * is marked as damaged, and this fails with ERROR_NOT_FOUND. */
bool original_expand(const Original *original, OriginalSink *sink, void *context, GError **error);
