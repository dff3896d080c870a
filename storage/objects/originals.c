#include "storage/objects/originals.h"

#include <errno.h>
#include <fcntl.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/catalog/damage.h"
#include "storage/catalog/repair.h"
#include "storage/db/space.h"
#include "storage/db/store_private.h"

enum {
    LARGEST_EXPANDED_TWICE = 256 << 20
};

#define FIND_ORIGINAL "SELECT id, size, checksum FROM profiles WHERE has_original AND "

/* The database may be older than the files. The compressed one comes before the plain one goes, so
 * looking in this order finds one of them. */
static bool open_either_form(Original *original) {
    int folder = original->store->originals;
    original->fd = openat(folder, original->id.text, O_RDONLY | O_CLOEXEC);
    if (original->fd >= 0 || errno != ENOENT)
        return original->fd >= 0;
    g_autofree char *name = g_strconcat(original->id.text, COMPRESSED_SUFFIX, NULL);
    original->fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    original->is_compressed = true;
    return original->fd >= 0;
}

bool store_has_original(Store *store, const char *id) {
    g_autofree char *compressed = g_strconcat(id, COMPRESSED_SUFFIX, NULL);
    return faccessat(store->originals, id, F_OK, 0) == 0 ||
           faccessat(store->originals, compressed, F_OK, 0) == 0;
}

bool original_fail_as_lost(const Original *original, GError **error) {
    Store *store = original->store;
    if (original->has_checksum)
        store_await_original(store, original->checksum);
    Db *db = store_borrow_reader(store);
    g_autofree char *message = damage_describe_original(db, original->id.text);
    store_return_reader(store, db);
    return fail(error, ERROR_NOT_FOUND, "%s", message);
}

static bool open_found(Store *store, Db *db, Sql find, Original *original, GError **error) {
    g_autoptr(json_t) row = db_row(db, find);
    if (!db_check(db, error))
        return false;
    if (!row)
        return fail(error, ERROR_NOT_FOUND, "this profile's original was not kept");
    *original = (Original){
        .store = store,
        .size = (uint64_t)row_integer(row, "size"),
        .checksum = (uint64_t)row_integer(row, "checksum"),
        .has_checksum = json_is_integer(json_object_get(row, "checksum")),
    };
    g_strlcpy(original->id.text, row_text(row, "id"), sizeof original->id.text);
    if (open_either_form(original))
        return true;
    return errno == ENOENT ? original_fail_as_lost(original, error)
                           : fail_errno(error, "cannot open the original");
}

bool original_open_in(Store *store, Db *db, const char *id, Original *original, GError **error) {
    return open_found(store, db, SQL(FIND_ORIGINAL "id = ?", sql_text(id)), original, error);
}

bool store_open_original(Store *store, const char *id, Original *original, GError **error) {
    Db *db = store_borrow_reader(store);
    bool opened = original_open_in(store, db, id, original, error);
    store_return_reader(store, db);
    return opened;
}

bool original_open(Snapshot *snapshot, ProfileRef ref, Original *original, GError **error) {
    if (!open_found(snapshot->store, snapshot->db, SQL(FIND_ORIGINAL "key = ?", sql_int(ref.key)),
                    original, error))
        return false;
    if ((original->is_compressed && original->size > LARGEST_EXPANDED_TWICE) ||
        original_expand(original, NULL, NULL, error))
        return true;
    original_clear(original);
    return false;
}

void original_clear(Original *original) {
    fd_clear(&original->fd);
}

void store_remove_original_file(Store *store, const char *name) {
    pthread_mutex_lock(&store->files_lock);
    bool spared = store->backups > 0;
    if (spared)
        g_ptr_array_add(store->spared_originals, g_strdup(name));
    pthread_mutex_unlock(&store->files_lock);
    if (!spared)
        space_unlink(store, store->originals, name);
    damage_discard(store, store->originals, name);
}

void store_remove_original(Store *store, const char *id) {
    g_autofree char *compressed = g_strconcat(id, COMPRESSED_SUFFIX, NULL);
    store_remove_original_file(store, id);
    store_remove_original_file(store, compressed);
}
