#include "storage/upkeep/retention.h"

#include "decoder/base/hash.h"
#include "storage/db/store_private.h"

#define OLDER_THAN "uploaded < strftime('%s') - ? ORDER BY uploaded LIMIT 1"

static const char oldest_profile[] =
    "SELECT key, id FROM profiles WHERE NOT pinned AND " OLDER_THAN;
static const char oldest_original[] =
    "SELECT key, id FROM profiles WHERE NOT pinned AND has_original AND " OLDER_THAN;
static const char unused_symbols[] =
    "SELECT build_id, kind, name FROM symbols WHERE added < strftime('%s') - ? AND build_id >= ?"
    " AND NOT EXISTS (SELECT 1 FROM lookups WHERE build_id = symbols.build_id)"
    " AND NOT EXISTS (SELECT 1 FROM lookups WHERE hash = symbols.hash)"
    " AND NOT EXISTS (SELECT 1 FROM attachments WHERE build_id = symbols.build_id)"
    " ORDER BY build_id LIMIT 100";

/* Spares the writer when there is nothing to do. A failure will show again in the transaction. */
static bool may_have_rows(Store *store, Sql sql) {
    g_autoptr(json_t) rows = store_read_rows(store, sql, NULL);
    return !rows || json_array_size(rows);
}

/* Of the attachments that are not ELF, those that no decode used are source files. */
static void forget_original(Store *store, SqlValue key) {
    Db *db = store->writer;
    store_may_orphan_files_of(store, key);
    db_run(db, SQL("DELETE FROM attachments WHERE profile = ?1 AND (role != 'other'"
                   " OR hash IN (SELECT hash FROM lookups WHERE profile = ?1))",
                   key));
    db_run(db, SQL("DELETE FROM lookups WHERE profile = ?", key));
    db_run(db, SQL("DELETE FROM refreshes WHERE profile = ?", key));
    db_run(db,
           SQL("UPDATE profiles SET has_original = 0, original_form = NULL WHERE key = ?", key));
}

static bool expire(Store *store, Sql oldest, void (*forget)(Store *, SqlValue), ProfileId *id,
                   GError **error) {
    *id = (ProfileId){0};
    if (!may_have_rows(store, oldest))
        return true;
    /* Asked again, because it may have been pinned since. */
    g_autoptr(json_t) row = db_row(store_begin_write(store), oldest);
    if (row)
        forget(store, sql_int(row_integer(row, "key")));
    if (!store_end_write(store, error))
        return false;
    if (row) {
        g_strlcpy(id->text, row_text(row, "id"), sizeof id->text);
        store_remove_original(store, id->text);
        store->has_garbage = true;
    }
    return true;
}

bool store_expire_profile(Store *store, uint64_t seconds, ProfileId *id, GError **error) {
    return expire(store, SQL(oldest_profile, sql_count(seconds)), store_forget_profile, id, error);
}

bool store_expire_original(Store *store, uint64_t seconds, ProfileId *id, GError **error) {
    return expire(store, SQL(oldest_original, sql_count(seconds)), forget_original, id, error);
}

void store_note_use(Store *store, const FileHash *hash) {
    pthread_mutex_lock(&store->files_lock);
    g_hash_table_add(store->used_files, g_strdup(hash->hex));
    pthread_mutex_unlock(&store->files_lock);
}

/* A build's files age together. */
void store_save_uses(Store *store) {
    pthread_mutex_lock(&store->files_lock);
    store->saved_uses = store->used_files;
    store->used_files = g_hash_table_new_full(hash_string, g_str_equal, g_free, NULL);
    pthread_mutex_unlock(&store->files_lock);
    GHashTableIter each;
    g_hash_table_iter_init(&each, store->saved_uses);
    for (gpointer hash = NULL; g_hash_table_iter_next(&each, &hash, NULL);)
        db_run(store->writer,
               SQL("UPDATE symbols SET added = strftime('%s') WHERE added < strftime('%s')"
                   " AND build_id IN (SELECT build_id FROM symbols WHERE hash = ?)",
                   sql_text(hash)));
}

void store_end_saving_uses(Store *store, bool committed) {
    g_autoptr(GHashTable) uses = g_steal_pointer(&store->saved_uses);
    if (!uses || committed)
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, uses);
    pthread_mutex_lock(&store->files_lock);
    for (gpointer hash = NULL; g_hash_table_iter_next(&each, &hash, NULL);)
        g_hash_table_add(store->used_files, g_strdup(hash));
    pthread_mutex_unlock(&store->files_lock);
}

json_t *store_expire_symbols(Store *store, uint64_t seconds, const char *from, GError **error) {
    Sql unused = SQL(unused_symbols, sql_count(seconds), sql_text(from));
    if (!may_have_rows(store, unused))
        return json_array();
    Db *db = store_begin_write(store);
    store_save_uses(store);
    g_autoptr(json_t) rows = db_rows(db, unused);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        store_may_orphan(store,
                         SQL("DELETE FROM symbols WHERE build_id = ? AND kind = ? RETURNING hash",
                             sql_text(row_text(row, "build_id")), sql_text(row_text(row, "kind"))));
    }
    return store_end_write(store, error) ? g_steal_pointer(&rows) : NULL;
}
