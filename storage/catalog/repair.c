#include "storage/catalog/repair.h"

#include "storage/catalog/damage.h"
#include "storage/catalog/refreshes.h"
#include "storage/catalog/removals.h"
#include "storage/catalog/transaction.h"
#include "storage/disk/log.h"
#include "storage/objects/keys.h"

bool lost_originals_contain(Store *store, uint64_t checksum) {
    g_autoptr(json_t) rows = store_read_rows(
        store, SQL("SELECT checksum FROM lost_originals WHERE checksum = ?", sql_count(checksum)),
        NULL);
    return json_array_size(rows);
}

void lost_originals_add(Store *store, uint64_t checksum) {
    if (lost_originals_contain(store, checksum))
        return;
    db_run(
        store_begin_transient(store),
        SQL("INSERT INTO lost_originals VALUES (?) ON CONFLICT DO NOTHING", sql_count(checksum)));
    store_end_write(store, NULL); /* the next reader that misses it tries again */
}

/* Of two uploads with the same bytes, only one gets true. */
static bool lost_originals_take(Store *store, uint64_t checksum) {
    Db *db = store_begin_transient(store);
    db_run(db, SQL("DELETE FROM lost_originals WHERE checksum = ?", sql_count(checksum)));
    bool is_taken = db_changes(db);
    return store_end_write(store, NULL) && is_taken;
}

#define FAILED_TO_REFRESH(profile)                                                                 \
    "EXISTS (SELECT 1 FROM warnings WHERE warnings.profile = " profile                             \
    " AND code = 'refresh-failed')"

static void request_refreshes(Db *db, Sql keys) {
    g_autoptr(json_t) rows = db_rows(db, keys);
    for (size_t i = 0; i < json_array_size(rows); i++)
        refresh_request(db, sql_int(row_integer(json_array_get(rows, i), "key")),
                        REFRESH_MUST_IMPROVE);
}

/* If this fails, it goes with the object. */
static void remove_damaged_copy(Store *store, ObjectKey key) {
    g_autofree char *damaged = g_strconcat(key.text, DAMAGED_SUFFIX, NULL);
    objects_remove(store->objects, damaged, NULL);
}

static bool repair_original(Store *store, const char *from, const char *id, GError **error) {
    if (!objects_copy(store->objects, original_key(from, false).text, original_key(id, false).text,
                      error))
        return false;
    remove_damaged_copy(store, original_key(id, false));
    Db *db = store_begin_write(store);
    db_run(db, SQL("UPDATE profiles SET original_form = 'new' WHERE id = ? AND has_original = 1",
                   sql_text(id)));
    request_refreshes(db, SQL("SELECT key FROM profiles WHERE id = ? AND has_original = 1"
                              " AND " FAILED_TO_REFRESH("key"),
                              sql_text(id)));
    /* Removes a damaged compressed form, or the copy if the profile was deleted meanwhile. */
    store_may_orphan_original(store, id);
    return store_end_write(store, error);
}

void repair_originals(Store *store, const ProfileId *id, uint64_t size, uint64_t checksum) {
    if (!lost_originals_contain(store, checksum))
        return;
    g_autoptr(json_t) rows = store_read_rows(
        store,
        SQL("SELECT id FROM profiles WHERE has_original = 1 AND size = ? AND checksum = ?",
            sql_count(size), sql_count(checksum)),
        NULL);
    if (!rows || !lost_originals_take(store, checksum))
        return;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *lost = row_text(json_array_get(rows, i), "id");
        g_autoptr(GError) error = NULL;
        if (!store_lacks_original(store, lost))
            continue;
        if (repair_original(store, id->text, lost, &error)) {
            store_log("repaired the original of /p/%s", lost);
        } else {
            store_log("cannot repair the original of /p/%s: %s", lost, error->message);
            lost_originals_add(store, checksum);
        }
    }
}

bool repair_file_users(Store *store, const FileHash *hash, bool is_new, GError **error) {
    Db *db = store_borrow_reader(store);
    bool was_missing =
        damage_is_file_lost(db, hash->hex) || (is_new && file_is_referenced(db, hash->hex));
    bool is_read = db_check(db, error);
    store_return_reader(store, db);
    if (!is_read || !was_missing)
        return is_read;
    store_log("repaired " FILES_PREFIX "%s", hash->hex);
    db = store_begin_write(store);
    damage_note_found_file(db, hash->hex);
    request_refreshes(
        db,
        SQL("WITH ids AS (SELECT build_id FROM symbols WHERE hash = ?1)"
            " SELECT key FROM profiles WHERE has_original = 1 AND key IN ("
            " SELECT profile FROM lookups WHERE hash = ?1 OR build_id IN (SELECT build_id FROM ids)"
            " UNION SELECT profile FROM attachments WHERE build_id IN (SELECT build_id FROM ids)"
            " EXCEPT SELECT profile FROM lookups WHERE hash = ?1"
            " AND NOT " FAILED_TO_REFRESH("lookups.profile") ")",
            sql_text(hash->hex)));
    return store_end_write(store, error);
}
