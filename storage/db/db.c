#include "storage/db/db.h"

void db_close(Db *db) {
    db->driver->close(db);
    g_clear_error(&db->error);
    g_free(db);
}

bool db_check(Db *db, GError **error) {
    if (!db->error)
        db->driver->wait(db);
    if (!db->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&db->error));
    return false;
}

void db_script(Db *db, const char *script) {
    if (!db->error)
        db->driver->script(db, script);
}

void db_run(Db *db, Sql sql) {
    if (!db->error)
        db->driver->run(db, sql);
}

int64_t db_changes(Db *db) {
    return db->error ? 0 : db->driver->changes(db);
}

static DbRows *query(Db *db, Sql sql) {
    return db->error ? NULL : db->driver->query(db, sql);
}

static bool next_row(Db *db, DbRows *rows) {
    return !db->error && db->driver->next(db, rows);
}

static void finish(Db *db, DbRows *rows) {
    if (rows)
        db->driver->finish(db, rows);
}

int64_t db_integer(Db *db, Sql sql) {
    DbRows *rows = query(db, sql);
    int64_t value = next_row(db, rows) ? db->driver->column_int(rows, 0) : 0;
    finish(db, rows);
    return value;
}

GBytes *db_blob(Db *db, Sql sql) {
    DbRows *rows = query(db, sql);
    GBytes *value = next_row(db, rows) ? db->driver->column_blob(rows, 0) : NULL;
    finish(db, rows);
    return value;
}

static json_t *column_to_json(const DbDriver *driver, DbRows *rows, int column) {
    switch (driver->column_type(rows, column)) {
    case COLUMN_INTEGER:
        return json_integer(driver->column_int(rows, column));
    case COLUMN_REAL:
        return json_real(driver->column_real(rows, column));
    case COLUMN_TEXT:
        return json_string(driver->column_text(rows, column));
    default:
        return json_null();
    }
}

json_t *db_rows(Db *db, Sql sql) {
    json_t *objects = json_array();
    DbRows *rows = query(db, sql);
    while (next_row(db, rows)) {
        json_t *object = json_object();
        for (int i = 0; i < db->driver->column_count(rows); i++)
            json_object_set_new(object, db->driver->column_name(rows, i),
                                column_to_json(db->driver, rows, i));
        json_array_append_new(objects, object);
    }
    finish(db, rows);
    return objects;
}

json_t *db_row(Db *db, Sql sql) {
    g_autoptr(json_t) rows = db_rows(db, sql);
    return json_incref(json_array_get(rows, 0));
}

bool db_next_by_id(Db *db, const char *next, json_t **row) {
    json_t *following = db_row(db, SQL(next, sql_text(row_text(*row, "id"))));
    json_decref(*row);
    *row = following;
    return *row_text(*row, "id");
}

int64_t row_integer(const json_t *row, const char *column) {
    return json_integer_value(json_object_get(row, column));
}

const char *row_text(const json_t *row, const char *column) {
    const char *text = json_string_value(json_object_get(row, column));
    return text ? text : "";
}

uint64_t db_size(Db *db) {
    return db->error ? 0 : db->driver->size(db);
}

void db_begin(Db *db, TransactionKind kind) {
    if (!db->error)
        db->driver->begin(db, kind);
}

void db_lock(Db *db, const uint64_t *keys, size_t count) {
    if (!db->error)
        db->driver->lock(db, keys, count);
}

void db_exclude_concurrent(Db *db) {
    if (!db->error && db->driver->exclude_concurrent)
        db->driver->exclude_concurrent(db);
}

bool db_roll_back(Db *db, GError **error) {
    db->driver->roll_back(db);
    return db_check(db, error);
}

bool db_end_write(Db *db, GError **error) {
    if (!db->error)
        db->driver->commit(db);
    return db_roll_back(db, error);
}
