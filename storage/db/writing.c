/* The write transactions of store_private.h. */
#include "decoder/base/error.h"
#include "storage/db/space.h"
#include "storage/db/store_private.h"

/* Zeroing the pages that are freed puts each of them in the log. Where the disk may lack the room
 * for that, their text goes when store_shrink_database cuts them off. */
static void choose_erasure(Store *store) {
    bool zeroes = !store->ran_out_of_room && space_has_room(store, store->database_bytes);
    db_script(store->writer, zeroes ? "PRAGMA secure_delete = ON" : "PRAGMA secure_delete = FAST");
}

static Db *begin(Store *store, WriteKind kind) {
    store->write_kind = kind;
    store->may_be_orphans = json_array();
    choose_erasure(store);
    db_begin_write(store->writer);
    return store->writer;
}

Db *store_begin_write(Store *store) {
    pthread_mutex_lock(&store->writer_lock);
    bool is_short = store->ran_out_of_room || !space_has_room(store, 0);
    if (is_short)
        space_lend_reserve(store);
    return begin(store, is_short ? WRITE_ON_RESERVE : WRITE_CHANGING);
}

Db *store_begin_adding(Store *store) {
    pthread_mutex_lock(&store->writer_lock);
    space_hold_reserve(store, &store->writer->error);
    return begin(store, WRITE_ADDING);
}

void store_may_orphan(Store *store, Sql hashes) {
    if (store->write_kind == WRITE_ON_RESERVE) {
        space_release_reserve(store);
        store->write_kind = WRITE_DELETING_ON_RESERVE;
    }
    g_autoptr(json_t) rows = db_rows(store->writer, hashes);
    json_array_extend(store->may_be_orphans, rows);
}

/* So that after a crash the next start removes them, and does not set them aside. */
static void note_removals(Store *store) {
    for (size_t i = 0; i < json_array_size(store->may_be_orphans); i++)
        db_run(
            store->writer,
            SQL("INSERT OR IGNORE INTO removals SELECT ?1 WHERE ?1 != '' AND NOT (" IS_FILE_WANTED
                ")",
                sql_text(row_text(json_array_get(store->may_be_orphans, i), "hash"))));
}

/* What the database grows by does not come back to the reserve. */
static void check_growth(Store *store, uint64_t size) {
    if (store->write_kind == WRITE_ON_RESERVE && size > store->database_bytes &&
        space_reserve_is_low(store) && !store->writer->error)
        error_set(&store->writer->error, ERROR_DISK_FULL,
                  "the disk is full, and the last of its room is kept for deletions");
}

static bool commit(Store *store, GError **error) {
    Db *db = store->writer;
    bool is_adding = store->write_kind == WRITE_ADDING;
    note_removals(store);
    if (is_adding)
        store_save_uses(store);
    uint64_t size = db_size(db);
    check_growth(store, size);
    bool committed = db_end_write(db, error);
    store_end_saving_uses(store, committed);
    if (!committed)
        return false;
    store->database_bytes = size;
    if (is_adding)
        store->ran_out_of_room = false;
    else
        store->log_has_old_text = true;
    return true;
}

bool store_end_write(Store *store, GError **error) {
    GError *failure = NULL;
    bool committed = commit(store, &failure);
    bool ran_out = !committed && failure->code == ERROR_DISK_FULL;
    bool borrowed = store->write_kind >= WRITE_ON_RESERVE;
    if (ran_out && store->write_kind != WRITE_ADDING) /* a quota does not show as a short disk */
        store->ran_out_of_room = true;
    if (ran_out || borrowed)
        db_empty_log(store->writer);
    if (borrowed)
        space_hold_reserve(store, NULL);
    g_autoptr(json_t) may_be_orphans = g_steal_pointer(&store->may_be_orphans);
    store->symbol_serial++;
    pthread_mutex_unlock(&store->writer_lock);
    store_collect_files(store, may_be_orphans);
    if (failure)
        g_propagate_error(error, failure);
    return committed;
}
