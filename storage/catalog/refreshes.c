#include "storage/catalog/refreshes.h"

#include "decoder/base/error.h"
#include "decoder/decode.h"
#include "storage/catalog/derived.h"
#include "storage/catalog/worth.h"
#include "storage/db/store_private.h"

void refresh_request(Db *db, SqlValue key, RefreshRule rule) {
    db_run(db,
           SQL("INSERT INTO refreshes SELECT key, 1, ?2, time FROM profiles WHERE key = ?1"
               " ON CONFLICT DO UPDATE SET requests = requests + 1, may_worsen = may_worsen OR ?2",
               key, sql_int(rule == REFRESH_MAY_WORSEN)));
}

#define OUTDATED                                                                                   \
    "SELECT key, 1, 0, time FROM profiles JOIN summaries ON profile = key"                         \
    " WHERE has_original AND decoder_version < ?"

/* It writes only if it must, as the disk may be full. */
bool store_refresh_outdated(Store *store, GError **error) {
    SqlValue version = sql_int(DECODER_VERSION);
    g_autoptr(json_t) any = store_read_rows(store, SQL(OUTDATED " LIMIT 1", version), error);
    if (!json_array_size(any))
        return any != NULL;
    db_run(store_begin_write(store), SQL("INSERT OR IGNORE INTO refreshes " OUTDATED, version));
    return store_end_write(store, error);
}

void store_hold_refresh(Store *store, const char *id, unsigned seconds) {
    int64_t end = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;
    pthread_mutex_lock(&store->holds_lock);
    g_hash_table_insert(store->refresh_holds, g_strdup(id), g_memdup2(&end, sizeof end));
    pthread_mutex_unlock(&store->holds_lock);
}

/* As a JSON array, for the caller to free. Holds that have lapsed are forgotten. */
static char *held_ids(Store *store) {
    g_autoptr(json_t) ids = json_array();
    GHashTableIter each;
    pthread_mutex_lock(&store->holds_lock);
    g_hash_table_iter_init(&each, store->refresh_holds);
    for (gpointer id = NULL, end = NULL; g_hash_table_iter_next(&each, &id, &end);)
        if (*(int64_t *)end > g_get_monotonic_time())
            json_array_append_new(ids, json_string(id));
        else
            g_hash_table_iter_remove(&each);
    pthread_mutex_unlock(&store->holds_lock);
    return json_dumps(ids, JSON_COMPACT);
}

bool store_next_refresh(Store *store, Refresh *refresh, GError **error) {
    g_autofree char *held = held_ids(store);
    g_autoptr(json_t) rows =
        store_read_rows(store,
                        SQL("SELECT key, id, requests, may_worsen, connection_broke, size, format"
                            " FROM refreshes CROSS JOIN profiles ON key = refreshes.profile"
                            " CROSS JOIN summaries ON summaries.profile = key"
                            " WHERE id NOT IN (SELECT value FROM json_each(?))"
                            " ORDER BY profile_time DESC, refreshes.profile DESC LIMIT 1",
                            sql_text(held)),
                        error);
    const json_t *row = json_array_get(rows, 0);
    *refresh = (Refresh){
        .profile = row_integer(row, "key"),
        .requests = row_integer(row, "requests"),
        .may_worsen = row_integer(row, "may_worsen"),
        .connection_broke = row_integer(row, "connection_broke"),
        .size = (uint64_t)row_integer(row, "size"),
    };
    g_strlcpy(refresh->id.text, row_text(row, "id"), sizeof refresh->id.text);
    g_strlcpy(refresh->format, row_text(row, "format"), sizeof refresh->format);
    return rows != NULL;
}

static void dequeue(Db *db, const Refresh *refresh) {
    db_run(db, SQL("DELETE FROM refreshes WHERE profile = ? AND requests = ?",
                   sql_int(refresh->profile), sql_int(refresh->requests)));
}

bool store_finish_refresh(Store *store, const Refresh *refresh, const Decoded *decoded,
                          GError **error) {
    Db *db = store_begin_adding(store);
    SqlValue key = sql_int(refresh->profile);
    if (!db_integer(db, SQL("SELECT has_original FROM profiles WHERE key = ?", key)) && !db->error)
        error_set(&db->error, ERROR_NOT_FOUND, "its original was deleted meanwhile");
    g_autoptr(json_t) before = worth_of(db, key);
    store_may_orphan(store, SQL("SELECT hash FROM lookups WHERE profile = ?", key));
    derived_delete(db, key);
    derived_insert(db, key, decoded);
    worth_check(db, before, refresh, decoded);
    if (decoded_is_stale(decoded))
        refresh_request(db, key, REFRESH_MUST_IMPROVE);
    dequeue(db, refresh);
    if (!store_end_write(store, error))
        return false;
    store->has_garbage = true;
    return true;
}

bool store_fail_refresh(Store *store, const Refresh *refresh, const char *cause, GError **error) {
    enum {
        BEFORE_THE_OTHERS = -1
    };
    g_autofree char *message =
        g_strdup_printf("decoding it again failed, so the profile is as it was: %s", cause);
    g_autofree char *clean = text_clean(message, strlen(message));
    Db *db = store_begin_write(store);
    db_run(db, SQL("INSERT OR REPLACE INTO warnings SELECT key, ?, 'refresh-failed', ?,"
                   " 'remove the cause, then attach a file to the profile"
                   " or upload the recording again', 0 FROM profiles"
                   " WHERE key = ? AND has_original",
                   sql_int(BEFORE_THE_OTHERS), sql_text(clean), sql_int(refresh->profile)));
    dequeue(db, refresh);
    return store_end_write(store, error);
}
