#include "storage/catalog/usage.h"

#include <pthread.h>

#include "decoder/base/error.h"
#include "storage/catalog/object_keys.h"
#include "storage/catalog/store_private.h"

enum {
    IDLE_PER_BUSY = 50,
    ALWAYS_CHEAP_MICROSECONDS = 20000,
    SIZES_PER_BATCH = 500,
};

struct Usage {
    pthread_mutex_t lock;
    int64_t not_before; /* on the monotonic clock */
    bool has_all_sizes;
};

Usage *usage_new(void) {
    Usage *usage = g_new0(Usage, 1);
    pthread_mutex_init(&usage->lock, NULL);
    return usage;
}

void usage_free(Usage *usage) {
    pthread_mutex_destroy(&usage->lock);
    g_free(usage);
}

void usage_note_size(Store *store, Db *db, const char *name, uint64_t bytes) {
    if (store->usage)
        db_run(db, SQL("INSERT INTO object_sizes VALUES (?, ?)"
                       " ON CONFLICT (name) DO UPDATE SET bytes = excluded.bytes",
                       sql_text(name), sql_count(bytes)));
}

void usage_forget(Store *store, Db *db, const char *name) {
    if (store->usage)
        db_run(db, SQL("DELETE FROM object_sizes WHERE name = ?", sql_text(name)));
}

#define PLUS_PACKED(table) " + (SELECT coalesce(sum(length(packed)), 0) FROM " table ")"

static bool measure(Store *store) {
    Db *db = connections_borrow_reader(store->connections);
    int64_t bytes =
        db_integer(db, SQL("SELECT (SELECT coalesce(sum(bytes), 0) FROM object_sizes)"
                           " + (SELECT coalesce(sum(bytes), 0) FROM series_blocks)"
                           " + (SELECT coalesce(sum(bytes), 0) FROM series_log WHERE is_continued "
                           "= 0)" PLUS_PACKED("stacks") PLUS_PACKED("sample_chunks")
                               PLUS_PACKED("outlines") PLUS_PACKED("first_views")));
    bool is_read = db_check(db, NULL);
    connections_return_reader(store->connections, db);
    if (is_read)
        space_set_shared_bytes(store->folder->space, (uint64_t)bytes);
    return is_read;
}

void usage_update(Store *store) {
    Usage *usage = store->usage;
    if (!usage || pthread_mutex_trylock(&usage->lock) != 0)
        return;
    int64_t start = g_get_monotonic_time();
    if (start >= usage->not_before && measure(store)) {
        int64_t end = g_get_monotonic_time();
        usage->not_before = end + (end - start - ALWAYS_CHEAP_MICROSECONDS) * IDLE_PER_BUSY;
    }
    pthread_mutex_unlock(&usage->lock);
}

static json_t *read_unsized(Store *store) {
    return connections_read_rows(
        store->connections,
        SQL("SELECT name, form FROM (SELECT id AS name, original_form AS form FROM profiles"
            " WHERE has_original = 1 UNION SELECT hash, NULL FROM symbols"
            " UNION SELECT hash, NULL FROM lookups UNION SELECT hash, NULL FROM series_lookups"
            " UNION SELECT hash, NULL FROM build_sources"
            " UNION SELECT hash, NULL FROM attachments) AS used WHERE name IS NOT NULL"
            " AND NOT EXISTS (SELECT 1 FROM object_sizes WHERE object_sizes.name = used.name)"
            " LIMIT ?",
            sql_int(SIZES_PER_BATCH)),
        NULL);
}

/* A missing object has the size 0. */
static bool ask_size(Store *store, const json_t *row, uint64_t *size) {
    const char *name = row_text(row, "name"), *form = row_text(row, "form");
    ObjectKey original = original_key(name, g_str_equal(form, "zstd"));
    g_autoptr(GError) error = NULL;
    bool is_found = *form ? objects_size(store->objects, original.text, size, &error)
                          : object_keys_measure_file(store, name, size, &error);
    return is_found || error->code == ERROR_NOT_FOUND;
}

void usage_fill_in(Store *store) {
    if (!store->usage || store->usage->has_all_sizes)
        return;
    g_autoptr(json_t) rows = read_unsized(store);
    store->usage->has_all_sizes = rows && !json_array_size(rows);
    uint64_t sizes[SIZES_PER_BATCH] = {0};
    size_t count = 0;
    while (count < json_array_size(rows) &&
           ask_size(store, json_array_get(rows, count), &sizes[count]))
        count++;
    if (!count)
        return;
    Db *db = writer_lock(store->writer);
    writer_begin_transient(store->writer, WRITE_CHANGING);
    for (size_t i = 0; i < count; i++) {
        SqlValue name = sql_text(row_text(json_array_get(rows, i), "name"));
        db_run(db, SQL("INSERT INTO object_sizes VALUES (?, ?) ON CONFLICT DO NOTHING", name,
                       sql_count(sizes[i])));
        /* It may have been removed meanwhile. Finishing a removal corrects its row. */
        db_run(db, SQL("INSERT INTO removals VALUES (?) ON CONFLICT DO NOTHING", name));
    }
    writer_commit(store->writer, NULL); /* the next call tries again */
    writer_unlock(store->writer);
}
