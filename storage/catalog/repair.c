#include "storage/catalog/repair.h"

#include <fcntl.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/catalog/damage.h"
#include "storage/db/space.h"
#include "storage/db/store_private.h"

#define FAILED_TO_REFRESH(profile)                                                                 \
    "EXISTS (SELECT 1 FROM warnings WHERE warnings.profile = " profile                             \
    " AND code = 'refresh-failed')"

static void request_refreshes(Db *db, Sql keys) {
    g_autoptr(json_t) rows = db_rows(db, keys);
    for (size_t i = 0; i < json_array_size(rows); i++)
        refresh_request(db, sql_int(row_integer(json_array_get(rows, i), "key")),
                        REFRESH_MUST_IMPROVE);
}

void store_await_original(Store *store, uint64_t checksum) {
    pthread_mutex_lock(&store->files_lock);
    g_hash_table_add(store->awaited_checksums, g_memdup2(&checksum, sizeof checksum));
    pthread_mutex_unlock(&store->files_lock);
}

/* A link takes no room. Compression later gives each profile a file of its own. */
static bool link_original(Store *store, const char *from, const char *id, GError **error) {
    g_autofree char *compressed = g_strconcat(id, COMPRESSED_SUFFIX, NULL);
    pthread_mutex_lock(&store->files_lock);
    bool linked = linkat(store->originals, from, store->originals, id, 0) == 0 ||
                  fail_errno(error, "cannot link it");
    for (unsigned spared = 0; linked && g_ptr_array_find_with_equal_func(store->spared_originals,
                                                                         id, g_str_equal, &spared);)
        g_ptr_array_remove_index(store->spared_originals, spared);
    pthread_mutex_unlock(&store->files_lock);
    if (!linked || !(fsync(store->originals) == 0 || fail_errno(error, "cannot sync it")))
        return false;
    damage_discard(store, store->originals, id);
    damage_discard(store, store->originals, compressed);
    return true;
}

static bool repair_original(Store *store, const char *from, const char *id, uint64_t size,
                            GError **error) {
    if (!link_original(store, from, id, error))
        return false;
    space_count(store, (int64_t)size);
    Db *db = store_begin_write(store);
    db_run(db, SQL("UPDATE profiles SET original_form = 'new'"
                   " WHERE id = ? AND has_original",
                   sql_text(id)));
    bool was_deleted = !db->error && !sqlite3_changes(db->connection);
    request_refreshes(db, SQL("SELECT key FROM profiles WHERE id = ? AND has_original"
                              " AND " FAILED_TO_REFRESH("key"),
                              sql_text(id)));
    bool committed = store_end_write(store, error);
    if (was_deleted)
        store_remove_original(store, id);
    return committed;
}

void store_repair_originals(Store *store, const ProfileId *id, uint64_t size, uint64_t checksum) {
    pthread_mutex_lock(&store->files_lock);
    bool is_awaited = g_hash_table_remove(store->awaited_checksums, &checksum);
    pthread_mutex_unlock(&store->files_lock);
    if (!is_awaited)
        return;
    g_autoptr(json_t) rows = store_read_rows(
        store,
        SQL("SELECT id FROM profiles WHERE has_original AND size = ? AND checksum = ?",
            sql_count(size), sql_count(checksum)),
        NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *lost = row_text(json_array_get(rows, i), "id");
        g_autoptr(GError) error = NULL;
        if (store_has_original(store, lost))
            continue;
        if (repair_original(store, id->text, lost, size, &error))
            store_log("repaired the original of /p/%s", lost);
        else
            store_log("cannot repair the original of /p/%s: %s", lost, error->message);
    }
}

void store_end_file_repair(Store *store, const FileHash *hash) {
    Db *reader = store_borrow_reader(store);
    bool was_missing = db_integer(reader, SQL(IS_FILE_WANTED, sql_text(hash->hex)));
    store_return_reader(store, reader);
    if (!was_missing)
        return;
    store_log("repaired files/%s", hash->hex);
    request_refreshes(store_begin_write(store),
                      SQL("WITH ids AS (SELECT build_id FROM symbols WHERE hash = ?1)"
                          " SELECT key FROM profiles WHERE has_original AND key IN ("
                          " SELECT profile FROM lookups WHERE hash = ?1 OR build_id IN ids"
                          " UNION SELECT profile FROM attachments WHERE build_id IN ids"
                          " EXCEPT SELECT profile FROM lookups WHERE hash = ?1"
                          " AND NOT " FAILED_TO_REFRESH("lookups.profile") ")",
                          sql_text(hash->hex)));
    g_autoptr(GError) error = NULL;
    if (!store_end_write(store, &error))
        store_log("cannot queue the profiles that went without it: %s", error->message);
}
