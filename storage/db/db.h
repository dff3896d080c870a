/* One connection to SQLite or PostgreSQL, for use inside storage/ only. dialect.h says which SQL
 * both take. Errors are sticky: after one, statements do nothing, so run them all and check once.
 * A database that does not answer gives ERROR_BUSY. */
#pragma once

#include "decoder/base/text.h"
#include "storage/db/driver.h"

void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

/* Hands over the sticky error, if there is one, and is then false. */
bool db_check(Db *db, GError **error);

/* Several statements without parameters. */
void db_script(Db *db, const char *script);

/* In a transaction it need not wait for the statement, whose failure then shows at the next call
 * that returns something. The parameters need not outlive the call. */
void db_run(Db *db, Sql sql);

/* How many rows the last db_run inserted, updated or deleted; 0 after an error. It waits for the
 * statement, so look at `db->error` afterwards. */
int64_t db_changes(Db *db);

/* The first column of the first row; 0 or NULL if there is none. */
int64_t db_integer(Db *db, Sql sql);
GBytes *db_blob(Db *db, Sql sql);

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

/* The bytes that it takes in the data folder, as this connection sees it, whether they are in the
 * file or still in the log. 0 for PostgreSQL. */
uint64_t db_size(Db *db);

/* Like db_run it need not wait: the lock is held before the next statement runs. */
void db_begin(Db *db, TransactionKind kind);

/* Keeps other concurrent transactions that ask for any of `keys` waiting until this one ends. Call
 * it once in a transaction, before it writes, so that none can deadlock. */
void db_lock(Db *db, const uint64_t *keys, size_t count);

/* In a TRANSACTION_WRITE: waits for the concurrent transactions, and keeps new ones waiting until
 * this one ends. Call it before changing a row that they lock or rely on. */
void db_exclude_concurrent(Db *db);

/* Commits, or after any error rolls back and hands the error over. After ERROR_BUSY the commit may
 * have happened all the same, so keep every object that it would reference. */
bool db_end_write(Db *db, GError **error);

/* Ends the transaction, if one is open, without its changes. Hands over any error. */
bool db_roll_back(Db *db, GError **error);
