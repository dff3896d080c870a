/* Where a decoder's bytes come from. Embed a Source as the first member of an implementation. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct Source Source;

/* A range of a regular file. */
typedef struct {
    int fd;
    uint64_t offset, size;
} Extent;

struct Source {
    /* Up to `size` bytes from `offset`, waiting for at least one: 0 at the end, -1 on failure.
     * Unless the source is seekable, each offset follows the bytes of the read before it. */
    ssize_t (*read)(Source *source, uint64_t offset, void *buffer, size_t size, GError **error);
    void (*free)(Source *source);
    bool seekable;
    /* The file range that holds the bytes from `offset`, so that they can be mapped. Its size is 0
     * if there is none. May be NULL. */
    Extent (*extent)(Source *source, uint64_t offset);
};

static inline Extent source_extent(Source *source, uint64_t offset) {
    return source->extent ? source->extent(source, offset) : (Extent){0};
}

/* Creates empty, unlinked files for data that must be read twice. */
typedef struct {
    int (*create)(void *context, GError **error); /* a descriptor, or -1 */
    void *context;
    /* Called before each write, so that a disk quota can refuse it. May be NULL. */
    bool (*reserve)(void *context, uint64_t bytes, GError **error);
} Scratch;

/* Appends to a file that `scratch` created. */
bool scratch_write(const Scratch *scratch, int fd, const void *data, size_t size, GError **error);

/* A file or a pipe. Borrows `fd`. */
Source *source_from_fd(int fd);

/* Borrows `data`. */
Source *source_from_memory(const void *data, size_t size);

/* A range of a seekable source, which it borrows. */
Source *source_part(Source *whole, uint64_t offset, uint64_t size);

/* Makes a stream seekable beyond the bytes already read. Nothing is copied until a read skips
 * ahead; the rest of the stream then goes to a scratch file. Borrows `stream`. */
Source *source_spill_on_seek(Source *stream, Scratch scratch);

/* Appends `size` bytes from `offset`, or as many as there are. Memory grows only with the bytes
 * actually read, so `size` need not be trusted. */
bool source_append(Source *source, uint64_t offset, uint64_t size, GString *out, GError **error);

void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)
