#include "storage/originals.h"

#include <errno.h>
#include <fcntl.h>
#include <zstd.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/space.h"
#include "storage/store_private.h"

enum {
    PIECE_SIZE = 256 << 10
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

/* The snapshot may be older than the files. The compressed one comes before the plain one goes, so
 * looking in this order finds one of them. */
static bool open_either_form(const Store *store, const char *id, Original *original) {
    *original = (Original){.fd = openat(store->originals, id, O_RDONLY | O_CLOEXEC)};
    if (original->fd >= 0 || errno != ENOENT)
        return original->fd >= 0;
    g_autofree char *name = g_strconcat(id, COMPRESSED_SUFFIX, NULL);
    *original = (Original){openat(store->originals, name, O_RDONLY | O_CLOEXEC), true};
    return original->fd >= 0;
}

bool original_open(Snapshot *snapshot, ProfileRef ref, Original *original, GError **error) {
    g_autoptr(json_t) row =
        db_row(snapshot->db,
               SQL("SELECT id FROM profiles WHERE key = ? AND has_original", sql_int(ref.key)));
    if (!db_check(snapshot->db, error))
        return false;
    if (!row)
        return fail(error, ERROR_NOT_FOUND, "this profile's original was not kept");
    if (open_either_form(snapshot->store, row_text(row, "id"), original))
        return true;
    return errno == ENOENT ? fail(error, ERROR_NOT_FOUND, "this profile's original has gone")
                           : fail_errno(error, "cannot open the original");
}

void original_clear(Original *original) {
    fd_clear(&original->fd);
}

bool original_expand(const Original *original, OriginalSink *sink, void *context, GError **error) {
    g_autoptr(ZSTD_DCtx) zstd = ZSTD_createDCtx();
    g_autofree void *packed = g_malloc(PIECE_SIZE);
    g_autofree void *plain = g_malloc(PIECE_SIZE);
    ZSTD_inBuffer in = {packed, 0, 0};
    off_t offset = 0;
    /* zstd leaves the frame's last byte unread until it has given all of its output. */
    for (size_t remaining = 1; remaining;) {
        if (in.pos == in.size) {
            ssize_t got = pread(original->fd, packed, PIECE_SIZE, offset);
            if (got < 0)
                return fail_errno(error, "cannot read the original");
            if (got == 0)
                return fail(error, ERROR_INTERNAL, "the compressed original is cut short");
            in = (ZSTD_inBuffer){packed, (size_t)got, 0};
            offset += got;
        }
        ZSTD_outBuffer out = {plain, PIECE_SIZE, 0};
        remaining = ZSTD_decompressStream(zstd, &out, &in);
        if (ZSTD_isError(remaining))
            return fail(error, ERROR_INTERNAL, "the compressed original is damaged: %s",
                        ZSTD_getErrorName(remaining));
        if (!sink(context, plain, out.pos, error))
            return false;
    }
    return true;
}

void store_remove_original_file(Store *store, const char *name) {
    pthread_mutex_lock(&store->files_lock);
    bool spared = store->backups > 0;
    if (spared)
        g_ptr_array_add(store->spared_originals, g_strdup(name));
    pthread_mutex_unlock(&store->files_lock);
    if (!spared)
        space_unlink(store, store->originals, name);
}

void store_remove_original(Store *store, const char *id) {
    g_autofree char *compressed = g_strconcat(id, COMPRESSED_SUFFIX, NULL);
    store_remove_original_file(store, id);
    store_remove_original_file(store, compressed);
}
