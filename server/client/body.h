/* A request's body, made from open files while it is sent, so that nothing is staged on disk. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef enum {
    PACK_NOT,  /* one file, as it is */
    PACK_GZIP, /* one file */
    PACK_TAR,
    PACK_TAR_ZSTD,
} Packing;

typedef struct Body Body;

Body *body_new(Packing packing);
void body_free(Body *body);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Body, body_free)

/* Adds a regular file, at its present size. Keeps a copy of `fd`, whose offset is never used. In a
 * tar, `name` is cut to fit a plain header. */
bool body_add(Body *body, const char *name, int fd, GError **error);

unsigned body_file_count(const Body *body);

/* The bytes that body_read gives in all, or -1 if they are compressed and so not yet known. */
int64_t body_length(const Body *body);

/* The bytes of its files: all of them, and those read so far. */
uint64_t body_input_size(const Body *body);
uint64_t body_input_read(const Body *body);

/* Up to `size` bytes: 0 at the end, -1 on failure. */
ssize_t body_read(Body *body, void *buffer, size_t size, GError **error);

/* Makes the next read the first again. */
void body_rewind(Body *body);
