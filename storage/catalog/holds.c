#include "storage/catalog/holds.h"

#include "decoder/base/error.h"
#include "storage/catalog/store_private.h"
#include "storage/db/cursor.h"

enum {
    RENEWAL_SECONDS = 60
};

struct Holds {
    RandomName server;
    GPtrArray *unreleased; /* names whose release is not committed yet; under the write lock */
    _Atomic bool release_failed;
};

Holds *holds_new(void) {
    Holds *holds = g_new(Holds, 1);
    *holds = (Holds){random_name(), g_ptr_array_new_with_free_func(g_free)};
    return holds;
}

void holds_free(Holds *holds) {
    g_ptr_array_unref(holds->unreleased);
    g_free(holds);
}

static SqlValue this_server(const Store *store) {
    return sql_text(store->holds->server.text);
}

bool holds_take(Store *store, const char *name, GError **error) {
    Db *db = writer_lock(store->writer);
    writer_begin_transient(store->writer, WRITE_ADDING);
    db_run(db, SQL("INSERT INTO holds VALUES (?, ?, 1, ?) ON CONFLICT (name, server)"
                   " DO UPDATE SET count = holds.count + 1, expires = excluded.expires",
                   sql_text(name), this_server(store), sql_seconds_from_now(GRACE_SECONDS)));
    bool committed = writer_commit(store->writer, error);
    writer_unlock(store->writer);
    return committed;
}

/* Ending a hold may free room, so the transaction may use all of the reserve. */
static Db *begin_ending(Store *store) {
    Db *db = writer_lock(store->writer);
    writer_begin_transient(store->writer, WRITE_CHANGING);
    writer_mark_deletion(store->writer);
    return db;
}

/* Adds the pending releases to the transaction, commits it, and removes what they and the holds in
 * `ended` have left unused. */
static bool commit_ending(Store *store, Db *db, GPtrArray *ended, GError **error) {
    Holds *holds = store->holds;
    for (unsigned i = 0; i < holds->unreleased->len; i++) {
        SqlValue name = sql_text(holds->unreleased->pdata[i]), server = this_server(store);
        db_run(db, SQL("UPDATE holds SET count = count - 1 WHERE name = ? AND server = ?", name,
                       server));
        db_run(db,
               SQL("DELETE FROM holds WHERE name = ? AND server = ? AND count = 0", name, server));
        g_ptr_array_add(ended, g_strdup(name.data));
    }
    bool was_all_held = false;
    for (unsigned i = 0; g_ptr_array_find_with_equal_func(ended, ALL_OBJECTS, g_str_equal, &i);) {
        g_ptr_array_remove_index_fast(ended, i);
        was_all_held = true;
    }
    g_autoptr(GPtrArray) unreferenced = removals_record(db, ended);
    bool has_removals = db_integer(db, SQL("SELECT EXISTS (SELECT 1 FROM removals)"));
    bool committed = writer_commit(store->writer, error);
    holds->release_failed = !committed && holds->unreleased->len;
    if (committed)
        g_ptr_array_set_size(holds->unreleased, 0);
    if (has_removals) /* so that housekeeping finishes them */
        writer_set_old_text(store->writer, true);
    writer_unlock(store->writer);
    removals_carry_out(store, unreferenced);
    return committed && (!was_all_held || removals_finish(store, error));
}

void holds_release(Store *store, const char *const *names, size_t count) {
    if (!count)
        return;
    Db *db = begin_ending(store);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(store->holds->unreleased, g_strdup(names[i]));
    g_autoptr(GPtrArray) ended = g_ptr_array_new_with_free_func(g_free);
    commit_ending(store, db, ended, NULL);
}

void holds_require(Store *store, Db *db, const char *name) {
    if (!db_integer(db, SQL("SELECT count FROM holds WHERE name = ? AND server = ?", sql_text(name),
                            this_server(store))) &&
        !db->error)
        error_set(&db->error, ERROR_BUSY,
                  "the server stalled for so long that a symbol file in use may have been "
                  "removed; send it again");
}

/* ?1 is this server. It never treats its own holds as lapsed, even if the clock jumps. */
#define NEEDS_RENEWAL "server = ?1 AND expires < ?2"
#define HAS_LAPSED "server != ?1 AND expires <= ?3"

bool holds_maintain(Store *store, GError **error) {
    SqlValue server = this_server(store), now = sql_now();
    SqlValue stale = sql_seconds_from_now(GRACE_SECONDS - RENEWAL_SECONDS);
    Db *reader = connections_borrow_reader(store->connections);
    bool is_due = db_integer(reader, SQL("SELECT EXISTS (SELECT 1 FROM holds WHERE " NEEDS_RENEWAL
                                         " OR " HAS_LAPSED ")",
                                         server, stale, now));
    bool is_read = db_check(reader, error);
    connections_return_reader(store->connections, reader);
    if (!is_read || !(is_due || store->holds->release_failed))
        return is_read;

    Db *db = begin_ending(store);
    db_run(db, SQL("UPDATE holds SET expires = ? WHERE server = ?",
                   sql_seconds_from_now(GRACE_SECONDS), server));
    g_autoptr(GPtrArray) ended = g_ptr_array_new_with_free_func(g_free);
    DbCursor row = db_query(
        db, SQL("DELETE FROM holds WHERE " HAS_LAPSED " RETURNING name", server, stale, now));
    while (db_next(&row))
        g_ptr_array_add(ended, g_strdup(column_text(&row, 0)));
    db_cursor_clear(&row);
    return commit_ending(store, db, ended, error);
}

/* It writes only if it must, as the disk may be full. If that fails, the holds lapse. */
void holds_forget_all(Store *store) {
    Db *db = writer_lock(store->writer);
    if (db_integer(db, SQL("SELECT EXISTS (SELECT 1 FROM holds)"))) {
        writer_begin(store->writer, WRITE_CHANGING);
        writer_mark_deletion(store->writer);
        db_run(db, SQL("DELETE FROM holds"));
        writer_commit(store->writer, NULL);
    }
    db_check(db, NULL);
    writer_unlock(store->writer);
}
