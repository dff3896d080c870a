/* One SQLite connection, for use inside storage/ only. Errors are sticky: after one, statements do
 * nothing, so run them all and check once. */
#pragma once

#include <sqlite3.h>

#include "decoder/base/text.h"

typedef struct {
    sqlite3 *connection;
    GHashTable *statements; /* by their text */
    GError *error;
    bool is_corrupt; /* an error has said so */

    uint32_t *histogram; /* during db_histogram */
    size_t histogram_size;
} Db;

typedef struct {
    enum {
        SQL_END,
        SQL_NULL,
        SQL_INTEGER,
        SQL_TEXT,
        SQL_BLOB,
    } type;
    int64_t integer;
    const void *data;
} SqlValue;

static inline SqlValue sql_int(int64_t value) {
    return (SqlValue){SQL_INTEGER, value, NULL};
}

static inline SqlValue sql_count(uint64_t value) {
    return sql_int((int64_t)value);
}

/* The present time in Unix seconds. */
static inline SqlValue sql_now(void) {
    return sql_int(g_get_real_time() / G_USEC_PER_SEC);
}

static inline SqlValue sql_seconds_from_now(int64_t seconds) {
    return sql_int(sql_now().integer + seconds);
}

/* NULL binds SQL's NULL. */
static inline SqlValue sql_text(const char *text) {
    return (SqlValue){text ? SQL_TEXT : SQL_NULL, 0, text};
}

static inline SqlValue sql_blob(GBytes *bytes) {
    return (SqlValue){SQL_BLOB, (int64_t)g_bytes_get_size(bytes), g_bytes_get_data(bytes, NULL)};
}

/* A statement and its parameters, which must outlive its use. */
typedef struct {
    const char *text;
    const SqlValue *values;
} Sql;

#define SQL(text, ...)                                                                             \
    ((Sql){(text), (const SqlValue[]){__VA_ARGS__ __VA_OPT__(, ){.type = SQL_END}}})

/* Never NULL: a failure to open is the first sticky error. */
Db *db_open(const char *path, bool writable);

/* The same for a disk that has no room for the log's index, which is then kept in memory. Other
 * processes are locked out, and all connections of this one must be opened so. */
Db *db_open_exclusive(const char *path);
void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

/* Hands over the sticky error, if there is one, and is then false. */
bool db_check(Db *db, GError **error);

/* Several statements without parameters. */
void db_script(Db *db, const char *script);

void db_run(Db *db, Sql sql);

/* For cursor.h: a cached statement with its values bound, which the caller resets; and whether it
 * has another row. */
sqlite3_stmt *db_prepare(Db *db, Sql sql);
bool db_step(Db *db, sqlite3_stmt *statement);

/* The first column of the first row; 0 or NULL if there is none. */
int64_t db_integer(Db *db, Sql sql);
GBytes *db_blob(Db *db, Sql sql);

/* How often each number below `size` is passed to the aggregate histogram(), for the caller to
 * free. On millions of rows it is many times as fast as GROUP BY, which sorts them. */
uint32_t *db_histogram(Db *db, Sql sql, size_t size);

/* An array with an object for each row, whose members are named after the columns. */
json_t *db_rows(Db *db, Sql sql);

/* The first of those objects, or NULL. */
json_t *db_row(Db *db, Sql sql);

/* Steps through rows without holding a list of them. `next` gives the one whose text `id` follows
 * its parameter. `*row` starts as NULL, and is replaced; false when there is no other. */
bool db_next_by_id(Db *db, const char *next, json_t **row);

/* A column of such an object; 0 or "" if it, or the row, is NULL. */
int64_t row_integer(const json_t *row, const char *column);
const char *row_text(const json_t *row, const char *column);

/* In bytes, as this connection sees it, whether that is in the file or still in the log. */
uint64_t db_size(Db *db);

/* Moves the log into the file and empties it. False if a reader is in the way, or on failure. */
bool db_empty_log(Db *db);

void db_begin_write(Db *db);

/* Commits, or after any error rolls back and hands the error over. It counts the commits in PRAGMA
 * application_id, for stale_log.h. */
bool db_end_write(Db *db, GError **error);

/* Ends the transaction, if one is open, without its changes. Hands over any error. */
bool db_roll_back(Db *db, GError **error);
