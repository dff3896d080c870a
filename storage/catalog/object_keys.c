#include "storage/catalog/object_keys.h"

#include "decoder/base/error.h"
#include "storage/catalog/store_private.h"
#include "storage/db/cursor.h"

enum {
    REPEAT_SECONDS = 60 * 60, /* S3 refuses a request that was signed over 15 minutes ago */
    KEYS_PER_COMMIT = 64
};

#define CURRENT_KEY "SELECT key FROM object_keys WHERE hash = ? AND state = 'current'"
#define SET_STATE(state)                                                                           \
    "INSERT INTO object_keys VALUES (?, '', '" state "', ?)"                                       \
    " ON CONFLICT (key) DO UPDATE SET state = excluded.state, due = excluded.due"

static Db *begin(Store *store) {
    Db *db = writer_lock(store->writer);
    writer_begin(store->writer, WRITE_CHANGING);
    return db;
}

static bool commit(Store *store, GError **error) {
    bool committed = writer_commit(store->writer, error);
    writer_unlock(store->writer);
    return committed;
}

/* Empty if there is none. */
static ObjectKey current_key(Db *db, const char *hash) {
    ObjectKey key = {0};
    g_auto(DbCursor) row = db_query(db, SQL(CURRENT_KEY, sql_text(hash)));
    while (db_next(&row))
        column_read(&row, 0, key.text, sizeof key.text);
    return key;
}

bool object_keys_find_file(Store *store, const char *hash, ObjectKey *key, GError **error) {
    *key = file_key(hash);
    if (!objects_are_remote(store->objects))
        return true;
    Db *db = connections_borrow_reader(store->connections);
    *key = current_key(db, hash);
    g_autoptr(GError) failure = NULL;
    db_check(db, &failure);
    connections_return_reader(store->connections, db);
    if (failure)
        return fail(error, ERROR_BUSY, "%s", failure->message);
    return key->text[0] || fail(error, ERROR_NOT_FOUND, FILES_PREFIX "%s is missing", hash);
}

bool object_keys_measure_file(Store *store, const char *hash, uint64_t *size, GError **error) {
    ObjectKey key;
    return object_keys_find_file(store, hash, &key, error) &&
           objects_size(store->objects, key.text, size, error);
}

static void retire(Db *db, const ObjectKey *key) {
    db_run(db, SQL(SET_STATE("retired"), sql_text(key->text), sql_int(0)));
}

/* `written` replaces `missing`, unless another copy has done so first. */
static PutResult publish(Store *store, const char *hash, const ObjectKey *written,
                         const ObjectKey *missing, GError **error) {
    Db *db = begin(store);
    ObjectKey current = current_key(db, hash);
    PutResult result = PUT_EXISTED;
    if (!current.text[0] || g_str_equal(current.text, missing->text)) {
        db_run(db, SQL("UPDATE object_keys SET state = 'current', due = NULL"
                       " WHERE key = ? AND state = 'writing'",
                       sql_text(written->text)));
        result = db_changes(db) ? PUT_STORED : PUT_FAILED;
    }
    const ObjectKey *unused = result == PUT_STORED ? &current : written;
    if (unused->text[0])
        retire(db, unused);
    if (!commit(store, error))
        return PUT_FAILED;
    if (result == PUT_FAILED)
        error_set(error, ERROR_BUSY, "the server stalled while it stored %s", written->text);
    else if (result == PUT_EXISTED) /* object_keys_collect makes up for a failure */
        objects_remove(store->objects, written->text, NULL);
    return result;
}

PutResult object_keys_put_file(Store *store, const char *hash, StagedFile *file, GError **error) {
    if (!objects_are_remote(store->objects))
        return objects_put(store->objects, file_key(hash).text, file, error);
    ObjectKey old, key;
    g_autoptr(GError) failure = NULL;
    if (object_keys_find_file(store, hash, &old, &failure) &&
        objects_size(store->objects, old.text, &(uint64_t){0}, &failure))
        return PUT_EXISTED;
    if (failure->code != ERROR_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return PUT_FAILED;
    }
    g_snprintf(key.text, sizeof key.text, FILES_PREFIX "%s.%s", hash, random_name().text);
    db_run(begin(store), SQL("INSERT INTO object_keys VALUES (?, ?, 'writing', 0)",
                             sql_text(key.text), sql_text(hash)));
    if (!commit(store, error) || objects_put(store->objects, key.text, file, error) == PUT_FAILED)
        return PUT_FAILED;
    return publish(store, hash, &key, &old, error);
}

void object_keys_adopt_file(Db *db, const char *hash) {
    ObjectKey key = file_key(hash);
    db_run(db, SQL("INSERT INTO object_keys VALUES (?, ?, 'current', NULL) ON CONFLICT DO NOTHING",
                   sql_text(key.text), sql_text(hash)));
}

void object_keys_retire_file(Store *store, Db *db, const char *hash, GPtrArray *retired) {
    if (!objects_are_remote(store->objects)) {
        if (!db->error)
            objects_remove(store->objects, file_key(hash).text, &db->error);
        return;
    }
    g_auto(DbCursor) row =
        db_query(db, SQL("UPDATE object_keys SET state = 'retired', due = 0"
                         " WHERE hash = ? AND state IN ('writing', 'current') RETURNING key",
                         sql_text(hash)));
    while (db_next(&row))
        g_ptr_array_add(retired, g_strdup(column_text(&row, 0)));
}

void object_keys_note_removed(Store *store, Db *db, const char *key) {
    if (objects_are_remote(store->objects))
        db_run(db, SQL(SET_STATE("removed"), sql_text(key), sql_seconds_from_now(REPEAT_SECONDS)));
}

#define IS_ABANDONED                                                                               \
    "state = 'writing' AND NOT EXISTS (SELECT 1 FROM holds WHERE name = object_keys.hash)"

static json_t *read_due(Store *store, GError **error) {
    return connections_read_rows(store->connections,
                                 SQL("SELECT key, state FROM object_keys WHERE due <= ?"
                                     " AND (state != 'writing' OR " IS_ABANDONED ")"
                                     " LIMIT ?",
                                     sql_now(), sql_int(KEYS_PER_COMMIT)),
                                 error);
}

static bool has_state(const json_t *row, const char *state) {
    return g_str_equal(row_text(row, "state"), state);
}

/* Each key moves on by one state. One that is being written is only retired, since its writer may
 * still publish it until that is committed. */
static bool advance(Store *store, const json_t *rows, GError **error) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!has_state(row, "writing") &&
            !objects_remove(store->objects, row_text(row, "key"), error))
            return false;
    }
    Db *db = begin(store);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        SqlValue key = sql_text(row_text(row, "key"));
        if (has_state(row, "writing"))
            db_run(db, SQL("UPDATE object_keys SET state = 'retired'"
                           " WHERE key = ? AND " IS_ABANDONED,
                           key));
        else if (has_state(row, "retired"))
            object_keys_note_removed(store, db, row_text(row, "key"));
        else
            db_run(db, SQL("DELETE FROM object_keys WHERE key = ? AND state = 'removed'"
                           " AND due <= ?",
                           key, sql_now()));
    }
    return commit(store, error);
}

bool object_keys_collect(Store *store, GError **error) {
    while (objects_are_remote(store->objects)) {
        g_autoptr(json_t) rows = read_due(store, error);
        if (!json_array_size(rows))
            return rows != NULL;
        if (!advance(store, rows, error))
            return false;
    }
    return true;
}
