#include "storage/catalog/editing.h"

#include "decoder/base/error.h"
#include "storage/db/store_private.h"

SqlValue profile_key(Db *db, const char *id) {
    int64_t key = db_integer(db, SQL("SELECT key FROM profiles WHERE id = ?", sql_text(id)));
    if (!key && !db->error)
        error_set(&db->error, ERROR_NOT_FOUND, "there is no profile with the id \"%s\"", id);
    return sql_int(key);
}

static void expect(Db *db, const char *prefix, const char *field, const json_t *present,
                   const json_t *expected, const json_t *wanted) {
    if (db->error || !expected || json_equal(present, expected) || json_equal(present, wanted))
        return;
    g_autofree char *value = json_dumps(present, JSON_ENCODE_ANY);
    error_set(&db->error, ERROR_CONFLICT,
              "%s%s: is now %s, which is not the expected value, so nothing was changed", prefix,
              field, value);
}

static void check_expected(Db *db, SqlValue key, ProfileFields expected, ProfileFields change) {
    g_autoptr(json_t) row =
        db_row(db, SQL("SELECT name, note, pinned FROM profiles WHERE key = ?", key));
    expect(db, "", "name", json_object_get(row, "name"), expected.name, change.name);
    expect(db, "", "note", json_object_get(row, "note"), expected.note, change.note);
    expect(db, "", "pinned", json_boolean(row_integer(row, "pinned")), expected.pinned,
           change.pinned);
    for (void *each = json_object_iter(expected.labels); each;
         each = json_object_iter_next(expected.labels, each)) {
        const char *name = json_object_iter_key(each);
        g_autoptr(json_t) label =
            db_row(db, SQL("SELECT value FROM labels WHERE profile = ? AND name = ?", key,
                           sql_text(name)));
        expect(db, "labels.", name, label ? json_object_get(label, "value") : json_null(),
               json_object_iter_value(each), json_object_get(change.labels, name));
    }
}

bool store_edit_profile(Store *store, const char *id, ProfileEdit edit, GError **error) {
    Db *db = store_begin_write(store);
    ProfileFields change = edit.change;
    SqlValue key = profile_key(db, id),
             pinned = change.pinned ? sql_int(json_is_true(change.pinned)) : sql_text(NULL);
    check_expected(db, key, edit.expected, change);
    db_run(db, SQL("UPDATE profiles SET name = coalesce(?, name), note = coalesce(?, note), pinned "
                   "= coalesce(?, pinned) WHERE key = ?",
                   sql_text(json_string_value(change.name)),
                   sql_text(json_string_value(change.note)), pinned, key));
    const char *count = "SELECT count(*) FROM labels WHERE profile = ?";
    int64_t most =
        MAX(db_integer(db, SQL(count, key)), edit.max_labels); /* a recording may have added some */
    for (void *each = json_object_iter(change.labels); each;
         each = json_object_iter_next(change.labels, each)) {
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

static bool delete_profile(Store *store, const char *id, bool keep_pinned, GError **error) {
    Db *db = store_begin_write(store);
    SqlValue key = profile_key(db, id);
    if (keep_pinned && db_integer(db, SQL("SELECT pinned FROM profiles WHERE key = ?", key)))
        error_set(&db->error, ERROR_CONFLICT, "the profile is pinned; unpin it to delete it");
    store_forget_profile(store, key);
    if (!store_end_write(store, error))
        return false;
    store_remove_original(store, id);
    store->has_garbage = true;
    return true;
}

bool store_delete_profile(Store *store, const char *id, GError **error) {
    return delete_profile(store, id, false, error);
}

bool store_delete_unless_pinned(Store *store, const char *id, GError **error) {
    return delete_profile(store, id, true, error);
}
