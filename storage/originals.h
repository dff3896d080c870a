/* The uploaded bytes of each profile, which are kept plain at first and compressed later. */
#pragma once

#include <stdio.h>

#include "storage/snapshot.h"

typedef struct {
    int fd;
    bool is_compressed;
} Original;

#define NO_ORIGINAL ((Original){.fd = -1})

/* ERROR_NOT_FOUND if it was not kept. Once open, it outlasts any change to the archive. */
bool original_open(Snapshot *snapshot, ProfileRef ref, Original *original, GError **error);
void original_clear(Original *original);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Original, original_clear)

/* Takes the next piece of the bytes. False ends the reading. */
typedef bool OriginalSink(void *context, const void *data, size_t size, GError **error);

/* Gives the sink what a compressed original holds, and fails if that is damaged or cut short. */
bool original_expand(const Original *original, OriginalSink *sink, void *context, GError **error);
