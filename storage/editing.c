#include "storage/editing.h"

#include "decoder/base/error.h"
#include "storage/store_private.h"

SqlValue profile_key(Db *db, const char *id) {
    int64_t key = db_integer(db, SQL("SELECT key FROM profiles WHERE id = ?", sql_text(id)));
    if (!key && !db->error)
        error_set(&db->error, ERROR_NOT_FOUND, "there is no profile with the id \"%s\"", id);
    return sql_int(key);
}

bool store_edit_profile(Store *store, const char *id, ProfileEdit edit, GError **error) {
    Db *db = store_begin_write(store);
    SqlValue key = profile_key(db, id),
             pinned = edit.pinned ? sql_int(json_is_true(edit.pinned)) : sql_text(NULL);
    db_run(db, SQL("UPDATE profiles SET name = coalesce(?, name), note = coalesce(?, note), pinned "
                   "= coalesce(?, pinned) WHERE key = ?",
                   sql_text(json_string_value(edit.name)), sql_text(json_string_value(edit.note)),
                   pinned, key));
    const char *count = "SELECT count(*) FROM labels WHERE profile = ?";
    int64_t most =
        MAX(db_integer(db, SQL(count, key)), edit.max_labels); /* a recording may have added some */
    for (void *each = json_object_iter(edit.labels); each;
         each = json_object_iter_next(edit.labels, each)) {
        SqlValue name = sql_text(json_object_iter_key(each));
        const char *value = json_string_value(json_object_iter_value(each));
        if (value)
            db_run(db, SQL("INSERT OR REPLACE INTO labels VALUES (?, ?, ?)", key, name,
                           sql_text(value)));
        else
            db_run(db, SQL("DELETE FROM labels WHERE profile = ? AND name = ?", key, name));
    }
    if (db_integer(db, SQL(count, key)) > most)
        error_set(&db->error, ERROR_BAD_PARAMETER, "labels: a profile has at most %u",
                  edit.max_labels);
    return store_end_write(store, error);
}

void store_may_orphan_files_of(Store *store, SqlValue profile) {
    store_may_orphan(store, SQL("SELECT hash FROM lookups WHERE profile = ?1"
                                " UNION SELECT hash FROM attachments WHERE profile = ?1",
                                profile));
}

void store_forget_profile(Store *store, SqlValue key) {
    store_may_orphan_files_of(store, key);
    db_run(store->writer, SQL("DELETE FROM profiles WHERE key = ?", key));
}

bool store_delete_profile(Store *store, const char *id, GError **error) {
    store_forget_profile(store, profile_key(store_begin_write(store), id));
    if (!store_end_write(store, error))
        return false;
    store_remove_original(store, id);
    store->has_garbage = true;
    return true;
}
