#include "storage/objects/original_reader.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include "decoder/base/error.h"

enum {
    PIECE_SIZE = 256 << 10
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH3_state_t, XXH3_freeState)

typedef struct {
    int fd;
    uint64_t size;
    OriginalSink *sink;
    void *context;
    XXH3_state_t *hasher;
    size_t piece_size;
    off_t offset;   /* in the file */
    uint64_t given; /* to the sink */
    const char *damage;
} Reading;

static bool fail_as_damaged(Reading *self, const char *cause) {
    self->damage = cause;
    return false;
}

/* The number of bytes, or -1. */
static ssize_t read_piece(Reading *self, void *buffer, GError **error) {
    ssize_t got = pread(self->fd, buffer, self->piece_size, self->offset);
    if (got >= 0)
        self->offset += got;
    else if (errno == EIO)
        fail_as_damaged(self, g_strerror(EIO));
    else
        error_set_errno(error, "cannot read the original");
    return got;
}

static bool give(Reading *self, const void *data, size_t size, GError **error) {
    if ((self->given += size) > self->size)
        return fail_as_damaged(self, "it is too long");
    XXH3_64bits_update(self->hasher, data, size);
    return !self->sink || self->sink(self->context, data, size, error);
}

static bool read_plain(Reading *self, GError **error) {
    g_autofree void *buffer = g_malloc(self->piece_size);
    ssize_t got = 0;
    while ((got = read_piece(self, buffer, error)) > 0)
        if (!give(self, buffer, (size_t)got, error))
            return false;
    return got == 0;
}

static bool read_compressed(Reading *self, GError **error) {
    g_autoptr(ZSTD_DCtx) zstd = ZSTD_createDCtx();
    g_autofree void *packed = g_malloc(self->piece_size);
    g_autofree void *plain = g_malloc(self->piece_size);
    ZSTD_inBuffer in = {packed, 0, 0};
    /* zstd leaves the frame's last byte unread until it has given all of its output. */
    for (size_t remaining = 1; remaining;) {
        if (in.pos == in.size) {
            ssize_t got = read_piece(self, packed, error);
            if (got <= 0)
                return got == 0 && fail_as_damaged(self, "it is cut short");
            in = (ZSTD_inBuffer){packed, (size_t)got, 0};
        }
        ZSTD_outBuffer out = {plain, self->piece_size, 0};
        remaining = ZSTD_decompressStream(zstd, &out, &in);
        if (ZSTD_isError(remaining))
            return fail_as_damaged(self, ZSTD_getErrorName(remaining));
        if (!give(self, plain, out.pos, error))
            return false;
    }
    return true;
}

ReadResult original_read(int fd, bool is_compressed, uint64_t size, OriginalSink *sink,
                         void *context, GError **error) {
    g_autoptr(XXH3_state_t) hasher = XXH3_createState();
    XXH3_64bits_reset(hasher);
    Reading self = {fd, size, sink, context, hasher, MIN(size, PIECE_SIZE - 1) + 1};
    if (!(is_compressed ? read_compressed : read_plain)(&self, error))
        return (ReadResult){.damage = self.damage};
    if (self.given < size)
        return (ReadResult){.damage = "it is cut short"};
    return (ReadResult){true, XXH3_64bits_digest(hasher)};
}
