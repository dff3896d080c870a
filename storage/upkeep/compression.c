#include "storage/upkeep/compression.h"

#include <fcntl.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/catalog/originals.h"
#include "storage/catalog/transaction.h"
#include "storage/objects/keys.h"
#include "storage/objects/original_packing.h"

enum {
    PIECE_SIZE = 1 << 20,
    SETTLING_SECONDS = 3
};

typedef struct {
    Store *store;
    const Lease *lease;
    const Original *original;
    Pacer *pacer;
    void *context;
    StagedFile packed;
    uint64_t packed_size, verified;
    void *buffer;
} Compression;

#define NEW_ORIGINALS "SELECT id, size FROM profiles WHERE original_form = 'new'"

static json_t *next_due(Db *db) {
    return db_row(db, SQL(NEW_ORIGINALS
                          " AND abs(? - uploaded) >= ?"
                          " AND NOT EXISTS (SELECT 1 FROM refreshes WHERE profile = key)"
                          " AND NOT " IS_LEASED("compress", "id") " ORDER BY size, key LIMIT 1",
                          sql_now(), sql_int(SETTLING_SECONDS)));
}

static void read_plain_original(const json_t *row, PlainOriginal *original) {
    *original = (PlainOriginal){.size = (uint64_t)row_integer(row, "size")};
    g_strlcpy(original->id.text, row_text(row, "id"), sizeof original->id.text);
}

bool store_claim_plain_original(Store *store, PlainOriginal *next, GError **error) {
    Db *db = store_borrow_reader(store); /* so that an idle server writes nothing */
    g_autoptr(json_t) any = db_row(db, SQL(NEW_ORIGINALS " LIMIT 1")), seen = next_due(db);
    bool read = db_check(db, error);
    store_return_reader(store, db);
    read_plain_original(any, next);
    if (!seen)
        return read;
    db = store_begin_adding(store);
    g_autoptr(json_t) due = next_due(db);
    if (due) {
        read_plain_original(due, next);
        next->lease = lease_claim(db, "compress", next->id.text);
    }
    return store_end_write(store, error);
}

static bool pace(void *context, G_GNUC_UNUSED const void *data, G_GNUC_UNUSED size_t size,
                 GError **error) {
    const Compression *self = context;
    return self->pacer(self->context) || fail(error, ERROR_BUSY, "the server is stopping");
}

static bool read_piece(Compression *self, uint64_t offset, size_t size, GError **error) {
    if (!pace(self, NULL, 0, error))
        return false;
    ssize_t got = pread(self->original->fd, self->buffer, size, (off_t)offset);
    if (got < 0)
        return fail_errno(error, "cannot read the original");
    return (size_t)got == size || fail(error, ERROR_INTERNAL, "the original is cut short");
}

static bool pack(Compression *self, GError **error) {
    uint64_t size = self->original->size;
    g_autoptr(ZSTD_CCtx) zstd = original_packer_new();
    g_autofree void *output = g_malloc(PIECE_SIZE);
    ZSTD_CCtx_setPledgedSrcSize(zstd, size);
    for (uint64_t offset = 0; offset < size; offset += PIECE_SIZE) {
        ZSTD_inBuffer in = {self->buffer, MIN(size - offset, PIECE_SIZE), 0};
        if (!read_piece(self, offset, in.size, error) ||
            !space_require_reserve(self->store->folder->space, error))
            return false;
        ZSTD_EndDirective directive = offset + in.size == size ? ZSTD_e_end : ZSTD_e_flush;
        for (size_t remaining = 1; remaining || in.pos < in.size;) {
            ZSTD_outBuffer out = {output, PIECE_SIZE, 0};
            remaining = ZSTD_compressStream2(zstd, &out, &in, directive);
            if (ZSTD_isError(remaining))
                return fail(error, ERROR_INTERNAL, "zstd: %s", ZSTD_getErrorName(remaining));
            if (!fd_write_all(self->packed.fd, output, out.pos))
                return fail_errno(error, "cannot write the compressed original");
            self->packed_size += out.pos;
        }
        /* Leaves the final sync, which cannot be interrupted, little to do. */
        sync_file_range(self->packed.fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    return true;
}

static bool compare_piece(void *context, const void *data, size_t size, GError **error) {
    Compression *self = context;
    g_assert(size <= PIECE_SIZE);
    if (!read_piece(self, self->verified, size, error))
        return false;
    self->verified += size;
    return memcmp(data, self->buffer, size) == 0 ||
           fail(error, ERROR_INTERNAL, "the compressed copy differs");
}

static bool verify(Compression *self, GError **error) {
    if (fsync(self->packed.fd) != 0)
        return fail_errno(error, "cannot write the compressed original");
    ReadResult read =
        original_read(self->packed.fd, true, self->original->size, compare_piece, self, error);
    return read.damage ? fail(error, ERROR_INTERNAL, "the copy is damaged: %s", read.damage)
                       : read.is_complete;
}

/* Removes the other form, if there is one. ERROR_NOT_FOUND if the original was deleted meanwhile.
 */
static bool set_form(const Compression *self, const ProfileId *id, const char *form,
                     GError **error) {
    Store *store = self->store;
    Db *db = store_begin_write(store);
    lease_end(db, self->lease);
    db_run(db, SQL("UPDATE profiles SET original_form = ? WHERE id = ? AND has_original = 1",
                   sql_text(form), sql_text(id->text)));
    if (!db_changes(db) && !db->error)
        error_set(&db->error, ERROR_NOT_FOUND, "it was deleted meanwhile");
    store_may_orphan_original(store, id->text);
    return store_end_write(store, error);
}

/* Both forms are complete on either side of the commit, and after a crash the next start removes
 * one of them. */
static bool swap(Compression *self, GError **error) {
    Store *store = self->store;
    const ProfileId *id = &self->original->id;
    if (objects_put(store->objects, original_key(id->text, true).text, &self->packed, error) !=
            PUT_FAILED &&
        set_form(self, id, "zstd", error))
        return true;
    /* The catalog picks the form to remove: another server may have finished the job meanwhile. */
    store_begin_write(store);
    store_may_orphan_original(store, id->text);
    store_end_write(store, NULL);
    return false;
}

static bool compress(Compression *self, GError **error) {
    const Original *original = self->original;
    if (original->is_compressed) /* the database is older than the file */
        return set_form(self, &original->id, "zstd", error);
    if (!original_expand(original, pace, self, error)) /* so that no damaged bytes are compressed */
        return false;
    if (!staged_file_create(&self->packed, 0600))
        return fail_errno(error, "cannot create a scratch file");
    if (!pack(self, error))
        return false;
    if (!original_packing_pays(original->size, self->packed_size))
        return set_form(self, &original->id, "plain", error);
    return verify(self, error) && swap(self, error);
}

bool store_compress_original(Store *store, const PlainOriginal *plain, Pacer *pacer, void *context,
                             GError **error) {
    g_autofree void *buffer = g_malloc(PIECE_SIZE);
    g_autoptr(GError) failure = NULL;
    g_auto(Original) original = NO_ORIGINAL;
    Compression self = {store,           &plain->lease, &original,
                        pacer,           context,       staged_file_new(store->folder),
                        .buffer = buffer};
    bool done = store_open_original(store, plain->id.text, &original, &failure) &&
                compress(&self, &failure);
    staged_file_clear(&self.packed);
    if (done)
        return true;
    g_autoptr(GError) outcome = NULL;
    if (failure->code != ERROR_DISK_FULL && failure->code != ERROR_BUSY)
        set_form(&self, &plain->id, "plain", &outcome);
    store_release_lease(store, &plain->lease);
    if (outcome ? outcome->code == ERROR_NOT_FOUND : failure->code == ERROR_NOT_FOUND)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
