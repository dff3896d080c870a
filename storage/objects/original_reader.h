/* Reads an upload's bytes back from its object, plain or compressed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Takes the next piece of the bytes. False ends the reading. */
typedef bool OriginalSink(void *context, const void *data, size_t size, GError **error);

typedef struct {
    bool is_complete;
    uint64_t checksum;  /* the XXH3 of the bytes, if it is complete */
    const char *damage; /* what is wrong with the object; NULL if that did not end the reading */
} ReadResult;

/* Gives the bytes to `sink`, which may be NULL. There must be `size` of them. Damage does not set
 * `error`. */
ReadResult original_read(int fd, bool is_compressed, uint64_t size, OriginalSink *sink,
                         void *context, GError **error);
