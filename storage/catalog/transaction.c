#include "storage/catalog/transaction.h"

#include "storage/catalog/file_uses.h"
#include "storage/catalog/removals.h"
#include "storage/db/cursor.h"

static Db *begin(Store *store, WriteKind kind) {
    Db *db = writer_lock(store->writer);
    store->dropped = g_ptr_array_new_with_free_func(g_free);
    writer_begin(store->writer, kind);
    return db;
}

Db *store_begin_write(Store *store) {
    return begin(store, WRITE_CHANGING);
}

Db *store_begin_adding(Store *store) {
    Db *db = begin(store, WRITE_ADDING);
    file_uses_save(store->file_uses, db);
    return db;
}

Db *store_begin_transient(Store *store) {
    Db *db = writer_lock(store->writer);
    store->dropped = g_ptr_array_new_with_free_func(g_free);
    writer_begin_transient(store->writer, WRITE_CHANGING);
    return db;
}

Db *store_writer(Store *store) {
    return writer_connection(store->writer);
}

void store_may_orphan(Store *store, Sql hashes) {
    writer_mark_deletion(store->writer);
    g_auto(DbCursor) row = db_query(store_writer(store), hashes);
    while (db_next(&row))
        if (column_text(&row, 0))
            g_ptr_array_add(store->dropped, g_strdup(column_text(&row, 0)));
}

void store_may_orphan_original(Store *store, const char *id) {
    g_ptr_array_add(store->dropped, g_strdup(id));
}

bool store_end_write(Store *store, GError **error) {
    g_autoptr(GPtrArray) dropped = g_steal_pointer(&store->dropped);
    g_autoptr(GPtrArray) unreferenced = removals_record(store_writer(store), dropped);
    bool committed = writer_commit(store->writer, error);
    file_uses_end_saving(store->file_uses, committed);
    writer_unlock(store->writer);
    removals_carry_out(store, unreferenced);
    return committed;
}

Db *store_borrow_reader(Store *store) {
    return connections_borrow_reader(store->connections);
}

void store_return_reader(Store *store, Db *reader) {
    connections_return_reader(store->connections, reader);
}

json_t *store_read_rows(Store *store, Sql sql, GError **error) {
    return connections_read_rows(store->connections, sql, error);
}
