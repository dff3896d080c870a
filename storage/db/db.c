#include "storage/db/db.h"

#include <errno.h>

#include "decoder/base/error.h"

enum {
    BUSY_TIMEOUT_MS = 30000,
    CHECKPOINT_TIMEOUT_MS = 20, /* writers wait meanwhile */
    PAGE_BYTES = 4096
};

static void note_failure(Db *db) {
    if (db->error)
        return;
    int cause = sqlite3_system_errno(db->connection), code = sqlite3_errcode(db->connection);
    if (code == SQLITE_INTERRUPT) {
        error_set(&db->error, ERROR_TOO_COSTLY,
                  "the query ran past its time limit (--query-time), or its client has gone; "
                  "select fewer profiles");
        return;
    }
    db->is_corrupt |= code == SQLITE_CORRUPT;
    bool full = code == SQLITE_FULL || ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) &&
                                        (cause == ENOSPC || cause == EDQUOT));
    error_set(&db->error, full ? ERROR_DISK_FULL : ERROR_INTERNAL, "the archive's database: %s",
              sqlite3_errmsg(db->connection));
}

static void finalize(gpointer statement) {
    sqlite3_finalize(statement);
}

static void count_value(sqlite3_context *call, G_GNUC_UNUSED int count, sqlite3_value **arguments) {
    const Db *db = sqlite3_user_data(call);
    uint64_t value = (uint64_t)sqlite3_value_int64(arguments[0]);
    if (value < db->histogram_size)
        db->histogram[value]++;
}

static void configure(Db *db) {
    sqlite3_busy_timeout(db->connection, BUSY_TIMEOUT_MS);
    sqlite3_file_control(db->connection, "main", SQLITE_FCNTL_CHUNK_SIZE, &(int){PAGE_BYTES});
    sqlite3_create_function(db->connection, "histogram", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, db,
                            NULL, count_value, sqlite3_result_null);
}

static Db *open_with(const char *path, int flags, const char *vfs) {
    Db *db = g_new0(Db, 1);
    db->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    if (sqlite3_open_v2(path, &db->connection, flags | SQLITE_OPEN_NOMUTEX, vfs) != SQLITE_OK)
        note_failure(db);
    else
        configure(db);
    return db;
}

Db *db_open(const char *path, bool writable) {
    return open_with(
        path, writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY, NULL);
}

/* Even to read: a read-only connection would give up the lock that the process holds. */
Db *db_open_exclusive(const char *path) {
    return open_with(path, SQLITE_OPEN_READWRITE, "unix-excl");
}

void db_close(Db *db) {
    g_hash_table_unref(db->statements);
    sqlite3_close(db->connection);
    g_clear_error(&db->error);
    g_free(db);
}

bool db_check(Db *db, GError **error) {
    if (!db->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&db->error));
    return false;
}

void db_script(Db *db, const char *script) {
    if (!db->error && sqlite3_exec(db->connection, script, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(db);
}

static int bind_value(sqlite3_stmt *statement, int position, const SqlValue *value) {
    switch (value->type) {
    case SQL_INTEGER:
        return sqlite3_bind_int64(statement, position, value->integer);
    case SQL_TEXT:
        return sqlite3_bind_text(statement, position, value->data, -1, SQLITE_STATIC);
    case SQL_BLOB:
        return sqlite3_bind_blob64(statement, position, value->data, (uint64_t)value->integer,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, position);
    }
}

/* A statement in use. Resetting it at the end of its scope lets the log be recycled. */
typedef sqlite3_stmt Running;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Running, sqlite3_reset)

sqlite3_stmt *db_prepare(Db *db, Sql sql) {
    if (db->error)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(db->statements, sql.text);
    if (!statement) {
        if (sqlite3_prepare_v2(db->connection, sql.text, -1, &statement, NULL) != SQLITE_OK) {
            note_failure(db);
            return NULL;
        }
        g_hash_table_insert(db->statements, g_strdup(sql.text), statement);
    }
    for (int i = 0; sql.values[i].type != SQL_END; i++)
        if (bind_value(statement, i + 1, &sql.values[i]) != SQLITE_OK)
            note_failure(db);
    return statement;
}

bool db_step(Db *db, sqlite3_stmt *statement) {
    if (db->error)
        return false;
    int result = sqlite3_step(statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        note_failure(db);
    return result == SQLITE_ROW;
}

void db_run(Db *db, Sql sql) {
    g_autoptr(Running) statement = db_prepare(db, sql);
    while (db_step(db, statement))
        continue;
}

int64_t db_integer(Db *db, Sql sql) {
    g_autoptr(Running) statement = db_prepare(db, sql);
    return db_step(db, statement) ? sqlite3_column_int64(statement, 0) : 0;
}

GBytes *db_blob(Db *db, Sql sql) {
    g_autoptr(Running) statement = db_prepare(db, sql);
    if (!db_step(db, statement))
        return NULL;
    const void *data = sqlite3_column_blob(statement, 0);
    return g_bytes_new(data, (size_t)sqlite3_column_bytes(statement, 0));
}

uint32_t *db_histogram(Db *db, Sql sql, size_t size) {
    db->histogram = g_new0(uint32_t, size);
    db->histogram_size = size;
    db_run(db, sql);
    db->histogram_size = 0;
    return g_steal_pointer(&db->histogram);
}

static json_t *column_to_json(sqlite3_stmt *statement, int column) {
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(statement, column));
    case SQLITE_TEXT:
        return json_string((const char *)sqlite3_column_text(statement, column));
    default:
        return json_null();
    }
}

json_t *db_rows(Db *db, Sql sql) {
    json_t *rows = json_array();
    g_autoptr(Running) statement = db_prepare(db, sql);
    while (db_step(db, statement)) {
        json_t *row = json_object();
        for (int i = 0; i < sqlite3_column_count(statement); i++)
            json_object_set_new(row, sqlite3_column_name(statement, i),
                                column_to_json(statement, i));
        json_array_append_new(rows, row);
    }
    return rows;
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
    return (uint64_t)(db_integer(db, SQL("PRAGMA page_count")) *
                      db_integer(db, SQL("PRAGMA page_size")));
}

bool db_empty_log(Db *db) {
    sqlite3_busy_timeout(db->connection, CHECKPOINT_TIMEOUT_MS);
    int result =
        sqlite3_wal_checkpoint_v2(db->connection, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(db->connection, BUSY_TIMEOUT_MS);
    if (result == SQLITE_OK) /* its cached pages still have what page_gaps.h left out */
        sqlite3_db_release_memory(db->connection);
    return result == SQLITE_OK;
}

void db_begin_write(Db *db) {
    db_run(db, SQL("BEGIN IMMEDIATE"));
}

/* The file grows before the commit, not at the checkpoint: a log that a full disk kept from being
 * moved could never be emptied, and deletions need it. The hint works only with a chunk size. */
static void commit(Db *db) {
    sqlite3_int64 needed = (sqlite3_int64)db_size(db), before = 0;
    sqlite3_file *file = NULL;
    if (db->error)
        return;
    sqlite3_file_control(db->connection, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    bool grows = file->pMethods->xFileSize(file, &before) == SQLITE_OK && needed > before;
    if (grows && file->pMethods->xFileControl(file, SQLITE_FCNTL_SIZE_HINT, &needed) != SQLITE_OK)
        error_set(&db->error, ERROR_DISK_FULL, "the archive's database has no room to grow");
    db_run(db, SQL("COMMIT"));
    if (grows && db->error)
        file->pMethods->xTruncate(file, before);
}

static void count_commit(Db *db) {
    int64_t count = db_integer(db, SQL("PRAGMA application_id"));
    g_autofree char *raise =
        g_strdup_printf("PRAGMA application_id = %d", (int)MIN(count + 1, INT32_MAX));
    db_script(db, raise);
}

bool db_roll_back(Db *db, GError **error) {
    if (!sqlite3_get_autocommit(db->connection))
        sqlite3_exec(db->connection, "ROLLBACK", NULL, NULL, NULL);
    return db_check(db, error);
}

bool db_end_write(Db *db, GError **error) {
    count_commit(db);
    commit(db);
    return db_roll_back(db, error);
}
