#include "storage/profiles.h"

#include <unistd.h>

#include "decoder/base/error.h"
#include "storage/derived.h"
#include "storage/store_private.h"

static void insert_labels(Db *db, SqlValue key, GHashTable *given, const Profile *profile) {
    const char *insert = "INSERT OR IGNORE INTO labels VALUES (?, ?, ?)";
    GHashTableIter each;
    g_hash_table_iter_init(&each, given);
    for (gpointer name = NULL, value = NULL; g_hash_table_iter_next(&each, &name, &value);)
        db_run(db, SQL(insert, key, sql_text(name), sql_text(value)));
    for (uint32_t i = 0; i < profile->labels.count; i++)
        db_run(db, SQL(insert, key, sql_name(profile, profile->labels.at[i].key),
                       sql_name(profile, profile->labels.at[i].value)));
}

static void insert_profile(Store *store, Db *db, const NewProfile *new, const Decoded *decoded,
                           const ProfileId *id) {
    bool stale = new->keep_original &&decoded_is_stale(decoded);
    json_decref(symbols_insert(store, db, decoded, ORIGIN_STORE));
    db_run(
        db,
        SQL("INSERT INTO profiles (id, name, time, uploaded, size, has_original, connection_broke)"
            " VALUES (?, ?, ?, strftime('%s'), ?, ?, ?)",
            sql_text(id->text), sql_text(new->name), sql_int(new->time),
            sql_count(spool_size(new->original)), sql_int(new->keep_original),
            sql_int(new->connection_broke)));
    SqlValue key = sql_int(sqlite3_last_insert_rowid(db->connection));
    insert_labels(db, key, new->labels, decoded->profile);
    derived_insert(db, key, decoded);
    if (stale)
        refresh_request(db, key, REFRESH_MAY_WORSEN);
}

bool store_add_profile(Store *store, const NewProfile *new, const Decoded *decoded, ProfileId *id,
                       GError **error) {
    *id = store_random_id();
    /* The original goes first: after a crash, one without a profile is only a leftover. */
    bool added = !new->keep_original || spool_keep(new->original, id, error);
    if (added) {
        insert_profile(store, store_begin_write(store), new, decoded, id);
        added = store_end_write(store, error);
    }
    if (!added)
        unlinkat(store->originals, id->text, 0);
    return added;
}

/* These two fail by setting the sticky error. */
static SqlValue attachable_key(Db *db, const char *id) {
    g_autoptr(json_t) row =
        db_row(db, SQL("SELECT key, has_original FROM profiles WHERE id = ?", sql_text(id)));
    if (!row && !db->error)
        error_set(&db->error, ERROR_NOT_FOUND, "there is no profile with the id \"%s\"", id);
    else if (row && !row_integer(row, "has_original"))
        error_set(
            &db->error, ERROR_CONFLICT,
            "this profile's original was not kept, so it cannot be decoded again; send the files "
            "first, or in one tar with the recording, and upload the recording again");
    return sql_int(row_integer(row, "key"));
}

static void check_against_recording(Db *db, SqlValue key, const char *path, bool is_elf,
                                    const char *build_id) {
    g_autoptr(json_t) module = db_row(
        db, SQL("SELECT build_id FROM modules WHERE profile = ? AND path = ? AND kind != 'jit'"
                " ORDER BY build_id IS ? DESC, build_id IS NULL DESC LIMIT 1",
                key, sql_text(path), sql_text(build_id)));
    const char *recorded = json_string_value(json_object_get(module, "build_id"));
    if (module && !is_elf)
        error_set(&db->error, ERROR_WRONG_FILE,
                  "%s was a program or library, and this file is not ELF", path);
    else if (recorded && !g_str_equal(recorded, build_id))
        error_set(&db->error, ERROR_WRONG_FILE,
                  "this is another build than the one that ran: the recording has build-id %s for "
                  "%s, and this file has %s",
                  recorded, path, *build_id ? build_id : "none");
}

bool store_check_attachable(Store *store, const char *id, GError **error) {
    Db *db = store_borrow_reader(store);
    attachable_key(db, id);
    bool attachable = db_check(db, error);
    store_return_reader(store, db);
    return attachable;
}

bool store_attach(Store *store, const Attachment *attachment, const Arrival *file, GError **error) {
    bool is_elf = !file || file->content == CONTENT_ELF;
    const char *build_id = file ? file->build_id : attachment->build_id;
    const char *role = !file || file->has_code ? "executable" : "debuginfo";
    Db *db = store_begin_write(store);
    SqlValue key = attachable_key(db, attachment->profile), path = sql_text(attachment->path);
    check_against_recording(db, key, attachment->path, is_elf, build_id);
    store_may_orphan(store,
                     SQL("SELECT hash FROM attachments WHERE profile = ? AND path = ?", key, path));
    db_run(db, SQL("INSERT OR REPLACE INTO attachments VALUES (?, ?, ?, ?, ?, ?)", key, path,
                   sql_count(attachment->inode), sql_text(is_elf ? role : "other"),
                   sql_text(build_id), sql_text(file ? file->hash.hex : NULL)));
    refresh_request(db, key, REFRESH_MUST_IMPROVE);
    return store_end_write(store, error);
}
