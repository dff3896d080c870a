/* original_expand of originals.h. */
#include <errno.h>
#include <xxhash.h>
#include <zstd.h>

#include "decoder/base/error.h"
#include "storage/catalog/damage.h"
#include "storage/db/store_private.h"
#include "storage/objects/originals.h"

enum {
    PIECE_SIZE = 256 << 10
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH3_state_t, XXH3_freeState)

typedef struct {
    const Original *original;
    OriginalSink *sink;
    void *context;
    XXH3_state_t *hasher;
    off_t offset;   /* in the file */
    uint64_t given; /* to the sink */
} Reading;

static bool fail_as_damaged(const Original *original, const char *cause, GError **error) {
    Store *store = original->store;
    if (!store)
        return fail(error, ERROR_INTERNAL, "the copy is damaged: %s", cause);
    g_autofree char *name =
        g_strconcat(original->id.text, original->is_compressed ? COMPRESSED_SUFFIX : "", NULL);
    damage_mark(store, store->originals, name, original->fd, cause);
    return original_fail_as_lost(original, error);
}

/* The number of bytes, or -1. */
static ssize_t read_piece(Reading *self, void *buffer, GError **error) {
    ssize_t got = pread(self->original->fd, buffer, PIECE_SIZE, self->offset);
    if (got >= 0)
        self->offset += got;
    else if (errno == EIO)
        fail_as_damaged(self->original, g_strerror(EIO), error);
    else
        error_set_errno(error, "cannot read the original");
    return got;
}

static bool give(Reading *self, const void *data, size_t size, GError **error) {
    if ((self->given += size) > self->original->size)
        return fail_as_damaged(self->original, "it is too long", error);
    XXH3_64bits_update(self->hasher, data, size);
    return !self->sink || self->sink(self->context, data, size, error);
}

static bool read_plain(Reading *self, GError **error) {
    g_autofree void *buffer = g_malloc(PIECE_SIZE);
    ssize_t got = 0;
    while ((got = read_piece(self, buffer, error)) > 0)
        if (!give(self, buffer, (size_t)got, error))
            return false;
    return got == 0;
}

static bool read_compressed(Reading *self, GError **error) {
    g_autoptr(ZSTD_DCtx) zstd = ZSTD_createDCtx();
    g_autofree void *packed = g_malloc(PIECE_SIZE);
    g_autofree void *plain = g_malloc(PIECE_SIZE);
    ZSTD_inBuffer in = {packed, 0, 0};
    /* zstd leaves the frame's last byte unread until it has given all of its output. */
    for (size_t remaining = 1; remaining;) {
        if (in.pos == in.size) {
            ssize_t got = read_piece(self, packed, error);
            if (got <= 0)
                return got == 0 && fail_as_damaged(self->original, "it is cut short", error);
            in = (ZSTD_inBuffer){packed, (size_t)got, 0};
        }
        ZSTD_outBuffer out = {plain, PIECE_SIZE, 0};
        remaining = ZSTD_decompressStream(zstd, &out, &in);
        if (ZSTD_isError(remaining))
            return fail_as_damaged(self->original, ZSTD_getErrorName(remaining), error);
        if (!give(self, plain, out.pos, error))
            return false;
    }
    return true;
}

/* If this fails, the next reading tries again. */
static void adopt_checksum(const Original *original, uint64_t checksum) {
    db_run(store_begin_write(original->store),
           SQL("UPDATE profiles SET checksum = ? WHERE id = ? AND checksum IS NULL",
               sql_count(checksum), sql_text(original->id.text)));
    store_end_write(original->store, NULL);
}

bool original_expand(const Original *original, OriginalSink *sink, void *context, GError **error) {
    g_autoptr(XXH3_state_t) hasher = XXH3_createState();
    XXH3_64bits_reset(hasher);
    Reading self = {original, sink, context, hasher};
    if (!(original->is_compressed ? read_compressed : read_plain)(&self, error))
        return false;
    if (self.given < original->size)
        return fail_as_damaged(original, "it is cut short", error);
    uint64_t checksum = XXH3_64bits_digest(hasher);
    if (original->has_checksum && checksum != original->checksum)
        return fail_as_damaged(original, "its checksum is wrong", error);
    if (!original->has_checksum && original->store)
        adopt_checksum(original, checksum);
    return true;
}
