#include "storage/catalog/profiles.h"

#include "storage/catalog/conflicts.h"
#include "storage/catalog/derived.h"
#include "storage/db/store_private.h"

enum {
    DISK_BLOCK = 4096
};

static const char *first_form(const NewProfile *new) {
    if (!new->keep_original)
        return NULL;
    return spool_size(new->original) > DISK_BLOCK ? "new" : "plain";
}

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

static void insert_profile(Db *db, const NewProfile *new, const Decoded *decoded,
                           const Conflicts *conflicts, const ProfileId *id) {
    bool stale = decoded_is_stale(decoded); /* before its own files count as a change */
    json_decref(symbols_add_agreeing(db, decoded, conflicts, ORIGIN_STORE));
    db_run(
        db,
        SQL("INSERT INTO profiles (id, name, time, uploaded, size, has_original, connection_broke,"
            " uploader, original_form, checksum)"
            " VALUES (?, ?, ?, strftime('%s'), ?, ?, ?, ?, ?, ?)",
            sql_text(id->text), sql_text(new->name), sql_int(new->time),
            sql_count(spool_size(new->original)), sql_int(new->keep_original),
            sql_int(new->connection_broke), sql_text(decoded->uploader), sql_text(first_form(new)),
            sql_count(spool_checksum(new->original))));
    SqlValue key = sql_int(sqlite3_last_insert_rowid(db->connection));
    insert_labels(db, key, new->labels, decoded->profile);
    derived_insert(db, key, decoded);
    conflicts_warn(conflicts, db, key);
    if (stale)
        refresh_request(db, key, REFRESH_MUST_IMPROVE);
}

bool store_add_profile(Store *store, const NewProfile *new, const Decoded *decoded, ProfileId *id,
                       GError **error) {
    *id = store_random_id();
    /* The original goes first: after a crash, one without a profile is only a leftover. */
    bool added = !new->keep_original || spool_keep(new->original, id, error);
    if (added) {
        g_autoptr(Conflicts) conflicts = conflicts_find_and_begin(decoded);
        insert_profile(store->writer, new, decoded, conflicts, id);
        added = decoded_commit(decoded, error);
    }
    if (!added)
        store_remove_original(store, id->text);
    return added;
}
