/* The write transactions of store_private.h. */
#include "decoder/base/error.h"
#include "storage/space.h"
#include "storage/store_private.h"

static Db *begin(Store *store) {
    store->may_be_orphans = json_array();
    db_begin_write(store->writer);
    return store->writer;
}

Db *store_begin_write(Store *store) {
    pthread_mutex_lock(&store->writer_lock);
    if (space_is_short(store))
        space_release_reserve(store);
    store->is_adding = false;
    return begin(store);
}

Db *store_begin_adding(Store *store) {
    pthread_mutex_lock(&store->writer_lock);
    space_hold_reserve(store, &store->writer->error);
    store->is_adding = true;
    return begin(store);
}

bool store_end_write(Store *store, GError **error) {
    Db *db = store->writer;
    GError *failure = NULL;
    uint64_t size = db_size(db);
    bool committed = db_end_write(db, &failure);
    if (committed) {
        store->database_bytes = size;
    } else if (failure->code == ERROR_DISK_FULL) {
        db_empty_log(db);
        if (!store->is_adding) /* a quota does not show as a short disk */
            space_release_reserve(store);
    }
    g_autoptr(json_t) may_be_orphans = g_steal_pointer(&store->may_be_orphans);
    store->symbol_serial++;
    pthread_mutex_unlock(&store->writer_lock);
    store_collect_files(store, may_be_orphans);
    if (failure)
        g_propagate_error(error, failure);
    return committed;
}

void store_may_orphan(Store *store, Sql hashes) {
    g_autoptr(json_t) rows = db_rows(store->writer, hashes);
    json_array_extend(store->may_be_orphans, rows);
}
