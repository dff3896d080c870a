#include "storage/upkeep/garbage.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "decoder/base/error.h"
#include "storage/catalog/damage.h"
#include "storage/db/space.h"
#include "storage/db/store_private.h"

enum {
    PROFILES_A_SLICE = 100,
    KEYS_A_SLICE = 10000, /* most may be gaps that earlier collections left */
    NAMES_A_SLICE = 500,
    NAMES_A_SLICE_WHEN_SHORT = 20, /* each may dirty a page of the index, which the log must hold */
};

bool store_take_garbage_notice(Store *store) {
    return atomic_exchange(&store->has_garbage, false);
}

static bool pace(Pacer *pacer, void *context, GError **error) {
    return pacer(context) || fail(error, ERROR_BUSY, "the server is stopping");
}

/* Marks the names of the profiles whose keys follow `*after`, and moves that on, at last to 0. */
static bool mark_slice(Store *store, bool *used, size_t size, int64_t *after, GError **error) {
    Db *db = store_borrow_reader(store);
    int64_t last = db_integer(
        db,
        SQL("SELECT max(key) FROM (SELECT key FROM profiles WHERE key > ? ORDER BY key LIMIT ?)",
            sql_int(*after), sql_int(PROFILES_A_SLICE)));
    g_autofree uint32_t *counts = db_histogram(
        db,
        SQL("SELECT histogram(function) FROM function_totals WHERE profile > ? AND profile <= ?",
            sql_int(*after), sql_int(last)),
        size);
    bool read = db_check(db, error);
    store_return_reader(store, db);
    for (size_t key = 0; key < size; key++)
        used[key] |= counts[key] != 0;
    *after = last;
    return read;
}

/* On a short disk the log must not grow from one slice to the next. */
static bool end_slice(Store *store, GError **error) {
    if (!store_end_write(store, error))
        return false;
    pthread_mutex_lock(&store->writer_lock);
    bool may_go_on = store->has_reserve || db_empty_log(store->writer);
    pthread_mutex_unlock(&store->writer_lock);
    return may_go_on || fail(error, ERROR_BUSY, "a query is using the database's log");
}

static bool sweep_slice(Store *store, const bool *used, size_t *next, GError **error) {
    Db *db = store_begin_write(store);
    unsigned room = store->has_reserve ? NAMES_A_SLICE : NAMES_A_SLICE_WHEN_SHORT;
    for (size_t end = MIN(store->name_keys, *next + KEYS_A_SLICE); *next < end && room; ++*next) {
        if (used[*next] || store->names_taken[*next])
            continue;
        db_run(db, SQL("DELETE FROM functions WHERE key = ?", sql_count(*next)));
        room -= sqlite3_changes(db->connection) != 0;
    }
    return end_slice(store, error);
}

static bool mark_and_sweep(Store *store, size_t size, Pacer *pacer, void *context, GError **error) {
    g_autofree bool *used = g_new0(bool, size);
    int64_t after = 0;
    do {
        if (!pace(pacer, context, error) || !mark_slice(store, used, size, &after, error))
            return false;
    } while (after);
    for (size_t next = 1; next < size;)
        if (used[next])
            next++;
        else if (!pace(pacer, context, error) || !sweep_slice(store, used, &next, error))
            return false;
    return true;
}

/* An index from names to profiles would make every upload many times slower to write. So the marks
 * come from reading, and writers meanwhile note the names that they take in `names_taken`. */
bool store_collect_names(Store *store, Pacer *pacer, void *context, GError **error) {
    pthread_mutex_lock(&store->writer_lock);
    size_t size = (size_t)db_integer(store->writer, SQL("SELECT max(key) + 1 FROM functions"));
    bool collected = db_check(store->writer, error);
    store->names_taken = g_new0(bool, size);
    store->name_keys = size;
    pthread_mutex_unlock(&store->writer_lock);

    collected = collected && (!size || mark_and_sweep(store, size, pacer, context, error));

    pthread_mutex_lock(&store->writer_lock);
    store->name_keys = 0;
    g_clear_pointer(&store->names_taken, g_free);
    pthread_mutex_unlock(&store->writer_lock);
    return collected;
}

bool store_has_old_text(const Store *store) {
    return store->log_has_old_text;
}

static bool is_on_disk(Store *store, const char *name) {
    static const char *const suffixes[] = {"", DAMAGED_SUFFIX, COMPRESSED_SUFFIX,
                                           COMPRESSED_SUFFIX DAMAGED_SUFFIX};
    int folder = strlen(name) < sizeof(ProfileId) ? store->originals : store->files;
    bool found = false;
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes) && !found; i++) {
        g_autofree char *form = g_strconcat(name, suffixes[i], NULL);
        found = faccessat(folder, form, F_OK, 0) == 0;
    }
    return found;
}

/* A removal is done when its file has left the disk for good, or has been sent again. */
static bool forget_removals(Store *store, GError **error) {
    g_autoptr(json_t) rows = store_read_rows(store, SQL("SELECT name FROM removals"), error);
    if (!json_array_size(rows))
        return rows != NULL;
    Db *db = store_begin_write(store);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = row_text(json_array_get(rows, i), "name");
        if (!is_on_disk(store, name) || db_integer(db, SQL(IS_FILE_WANTED, sql_text(name))))
            db_run(db, SQL("DELETE FROM removals WHERE name = ?", sql_text(name)));
    }
    if (!db->error && (fsync(store->originals) != 0 || fsync(store->files) != 0))
        error_set_errno(&db->error, "cannot sync the data folder");
    return store_end_write(store, error);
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
    if (!forget_removals(store, error))
        return false;
    while (has_free_pages(store)) {
        if (!pace(pacer, context, error))
            return false;
        Db *db = store_begin_write(store);
        db_run(db, SQL(store->has_reserve ? "PRAGMA incremental_vacuum(512)"
                                          : "PRAGMA incremental_vacuum(32)"));
        if (!end_slice(store, error))
            return false;
    }
    pthread_mutex_lock(&store->writer_lock);
    bool emptied = db_empty_log(store->writer);
    /* A deletion may have come in between. */
    store->log_has_old_text = !emptied || has_free_pages(store);
    pthread_mutex_unlock(&store->writer_lock);
    return emptied || fail(error, ERROR_BUSY, "a query is using the database's log");
}

void store_retake_reserve(Store *store) {
    space_check_reserve(store, NULL);
}
