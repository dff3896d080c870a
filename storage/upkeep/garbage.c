#include "storage/upkeep/garbage.h"

#include <stdatomic.h>

#include "decoder/base/error.h"
#include "storage/catalog/changes.h"
#include "storage/catalog/file_uses.h"
#include "storage/catalog/holds.h"
#include "storage/catalog/key_cache.h"
#include "storage/catalog/packed_totals.h"
#include "storage/catalog/transaction.h"
#include "storage/catalog/usage.h"
#include "storage/db/cursor.h"
#include "storage/db/sqlite_driver.h"
#include "storage/disk/log.h"

enum {
    GARBAGE_CHECK_SECONDS = 6 * 3600,
    REMOVALS_CHECK_SECONDS = 5,
    PROFILES_PER_BATCH = 100,
    KEYS_PER_BATCH = 10000, /* most may be gaps that earlier collections left */
    NAMES_PER_BATCH = 500,
    NAMES_PER_BATCH_ON_FULL_DISK =
        20, /* each may dirty a page of the index, which the log must hold */
};

static bool is_due(int64_t *due, int64_t interval_seconds) {
    int64_t now = g_get_monotonic_time();
    if (now < *due)
        return false;
    *due = now + interval_seconds * G_USEC_PER_SEC;
    return true;
}

/* The server that deletes something collects its garbage, unless it dies first. */
static bool others_may_have_deleted(Store *store) {
    return store->is_shared && is_due(&store->garbage_check_due, GARBAGE_CHECK_SECONDS);
}

bool store_take_garbage_notice(Store *store) {
    bool by_others = others_may_have_deleted(store);
    return atomic_exchange(&store->has_garbage, false) || by_others;
}

static bool pace(Pacer *pacer, void *context, GError **error) {
    return pacer(context) || fail(error, ERROR_BUSY, "the server is stopping");
}

/* Names whose keys are below `size`, and how far the marking of them has come. */
typedef struct {
    bool *used;
    size_t size;
    int64_t profile; /* the last key that is marked */
    int64_t serial;  /* the last replacement of totals that is marked */
} Marks;

static void mark_profiles(Marks *marks, Db *db, int64_t after, int64_t last) {
    g_autofree uint32_t *counts = packed_totals_count(
        db,
        SQL("SELECT packed FROM function_totals WHERE profile > ? AND profile <= ?", sql_int(after),
            sql_int(last)),
        marks->size);
    for (size_t key = 0; key < marks->size; key++)
        marks->used[key] |= counts[key] != 0;
}

/* Marks the next profiles' names. False if there are none. */
static bool mark_next(Marks *marks, Db *db) {
    int64_t last = db_integer(db, SQL("SELECT max(key) FROM (SELECT key FROM profiles WHERE key > ?"
                                      " ORDER BY key LIMIT ?) AS batch",
                                      sql_int(marks->profile), sql_int(PROFILES_PER_BATCH)));
    if (!last)
        return false;
    mark_profiles(marks, db, marks->profile, last);
    marks->profile = last;
    return true;
}

static void mark_replaced(Marks *marks, Db *db) {
    g_autoptr(GHashTable) keys = changes_since(db, TOTALS_REPLACED, &marks->serial);
    if (!keys) {
        if (!db->error)
            error_set(&db->error, ERROR_BUSY, "too many profiles were refreshed meanwhile");
        return;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, keys);
    for (gpointer text = NULL; g_hash_table_iter_next(&each, &text, NULL);) {
        int64_t key = g_ascii_strtoll(text, NULL, 10);
        if (key <= marks->profile)
            mark_profiles(marks, db, key - 1, key);
    }
}

static bool mark_batch(Store *store, Marks *marks, bool *has_more, GError **error) {
    Db *db = store_borrow_reader(store);
    mark_replaced(marks, db);
    *has_more = mark_next(marks, db);
    bool is_read = db_check(db, error);
    store_return_reader(store, db);
    return is_read;
}

/* On a full disk the log must not grow from one batch to the next. */
static bool end_batch(Store *store, GError **error) {
    if (!store_end_write(store, error))
        return false;
    Db *db = writer_lock(store->writer);
    bool may_go_on =
        store->is_shared || space_has_reserve(store->folder->space) || db_empty_log(db);
    writer_unlock(store->writer);
    return may_go_on || fail(error, ERROR_BUSY, "a query is using the database's log");
}

static bool sweep_batch(Store *store, Marks *marks, size_t *next, GError **error) {
    Db *db = store_begin_write(store);
    mark_replaced(marks, db);
    while (mark_next(marks, db))
        continue;
    unsigned room =
        space_has_reserve(store->folder->space) ? NAMES_PER_BATCH : NAMES_PER_BATCH_ON_FULL_DISK;
    int64_t unused[NAMES_PER_BATCH];
    unsigned count = 0;
    size_t end = MIN(marks->size, *next + KEYS_PER_BATCH);
    DbCursor row = db_query(db, SQL("SELECT key FROM functions WHERE key >= ? AND key < ?"
                                    " ORDER BY key",
                                    sql_count(*next), sql_count(end)));
    while (count < room && db_next(&row))
        if (!marks->used[column_int(&row, 0)])
            unused[count++] = column_int(&row, 0);
    db_cursor_clear(&row);
    *next = count < room ? end : (size_t)unused[room - 1] + 1;
    for (unsigned i = 0; i < count; i++)
        db_run(db, SQL("DELETE FROM functions WHERE key = ?", sql_int(unused[i])));
    if (count)
        key_caches_invalidate(db);
    return end_batch(store, error);
}

static bool mark_and_sweep(Store *store, Marks *marks, Pacer *pacer, void *context,
                           GError **error) {
    for (bool has_more = true; has_more;)
        if (!pace(pacer, context, error) || !mark_batch(store, marks, &has_more, error))
            return false;
    for (size_t next = 1; next < marks->size;)
        if (marks->used[next])
            next++;
        else if (!pace(pacer, context, error) || !sweep_batch(store, marks, &next, error))
            return false;
    return true;
}

/* An index from names to profiles would make every upload many times slower to write. So the marks
 * come from reading, and each transaction that sweeps first marks the profiles that any server has
 * added or decoded again since. */
bool store_collect_names(Store *store, Pacer *pacer, void *context, GError **error) {
    Db *db = store_borrow_reader(store);
    Marks marks = {.size = (size_t)db_integer(db, SQL("SELECT max(key) + 1 FROM functions")),
                   .serial = changes_latest(db, TOTALS_REPLACED)};
    bool is_read = db_check(db, error);
    store_return_reader(store, db);
    g_autofree bool *used = marks.used = g_new0(bool, marks.size);
    return is_read && (!used || mark_and_sweep(store, &marks, pacer, context, error));
}

bool store_has_old_text(const Store *store) {
    return writer_has_old_text(store->writer);
}

static bool has_free_pages(Store *store) {
    g_autoptr(json_t) rows =
        store_read_rows(store,
                        SQL("SELECT 1 FROM pragma_freelist_count, "
                            "pragma_auto_vacuum WHERE freelist_count AND auto_vacuum"),
                        NULL);
    return json_array_size(rows);
}

bool store_shrink_database(Store *store, Pacer *pacer, void *context, GError **error) {
    if (!removals_finish(store, error))
        return false;
    if (store->is_shared) { /* PostgreSQL vacuums by itself */
        writer_lock(store->writer);
        writer_set_old_text(store->writer, false);
        writer_unlock(store->writer);
        usage_update(store);
        return true;
    }
    while (has_free_pages(store)) {
        if (!pace(pacer, context, error))
            return false;
        Db *db = store_begin_write(store);
        db_run(db, SQL(space_has_reserve(store->folder->space) ? "PRAGMA incremental_vacuum(512)"
                                                               : "PRAGMA incremental_vacuum(32)"));
        if (!end_batch(store, error))
            return false;
    }
    Db *db = writer_lock(store->writer);
    bool emptied = db_empty_log(db);
    /* A deletion may have come in between. */
    writer_set_old_text(store->writer, !emptied || has_free_pages(store));
    writer_unlock(store->writer);
    return emptied || fail(error, ERROR_BUSY, "a query is using the database's log");
}

void store_maintain(Store *store) {
    space_require_reserve(store->folder->space, NULL);
    if (!store->is_shared || !is_due(&store->removals_due, REMOVALS_CHECK_SECONDS))
        return;
    removals_finish(store, NULL); /* after a failure, the next call tries again */
    usage_fill_in(store);
    usage_update(store);
    g_autoptr(GError) error = NULL;
    if (is_due(&store->leftovers_due, GARBAGE_CHECK_SECONDS) &&
        !objects_remove_leftovers(store->objects, &error))
        store_log("cannot look for the parts of unfinished uploads: %s", error->message);
}

void store_heartbeat(Store *store) {
    holds_maintain(store, NULL); /* after a failure, the next call tries again */
    if (store->is_shared && file_uses_are_unsaved(store->file_uses)) {
        file_uses_save(store->file_uses, store_begin_transient(store));
        store_end_write(store, NULL);
    }
}
