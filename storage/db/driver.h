/* What a database must provide for db.h and cursor.h. A driver's connection begins with a Db. A
 * failure becomes the Db's sticky error, unless it has one. */
#pragma once

#include "decoder/base/deadline.h"
#include "decoder/base/error.h"
#include "storage/db/sql.h"

typedef struct DbDriver DbDriver;

typedef struct {
    const DbDriver *driver;
    GError *error;
    bool is_corrupt;    /* an error has said so */
    Deadline *deadline; /* or NULL; a statement that runs past it fails with ERROR_TOO_COSTLY */
} Db;

typedef enum {
    TRANSACTION_READ,       /* sees one state of the database */
    TRANSACTION_WRITE,      /* the only one of its kind, on any server */
    TRANSACTION_CONCURRENT, /* writes beside any other, but see db_exclude_concurrent */
} TransactionKind;

/* A statement whose rows are being read. Each driver has its own form. */
typedef struct DbRows DbRows;

typedef enum {
    COLUMN_NULL,
    COLUMN_INTEGER,
    COLUMN_REAL,
    COLUMN_TEXT,
    COLUMN_BLOB,
} ColumnType;

struct DbDriver {
    void (*close)(Db *db);

    /* These are not called while there is a sticky error. */
    void (*script)(Db *db, const char *script);
    void (*run)(Db *db, Sql sql);
    int64_t (*changes)(Db *db);
    void (*wait)(Db *db); /* for the outcome of all that `run` was given */
    uint64_t (*size)(Db *db);
    void (*begin)(Db *db, TransactionKind kind);
    void (*lock)(Db *db, const uint64_t *keys, size_t count);
    void (*exclude_concurrent)(Db *db); /* NULL if there is only ever one writer */
    void (*commit)(Db *db);
    DbRows *(*query)(Db *db, Sql sql); /* NULL on failure */
    bool (*next)(Db *db, DbRows *rows);

    void (*finish)(Db *db, DbRows *rows);
    void (*roll_back)(Db *db);

    /* Of the current row. */
    int (*column_count)(DbRows *rows);
    const char *(*column_name)(DbRows *rows, int column);
    ColumnType (*column_type)(DbRows *rows, int column);
    int64_t (*column_int)(DbRows *rows, int column);
    double (*column_real)(DbRows *rows, int column);
    const char *(*column_text)(DbRows *rows, int column);
    GBytes *(*column_blob)(DbRows *rows, int column);
};

/* For a driver that finds the Db's deadline passed. */
static inline void db_note_overdue(Db *db) {
    if (!db->error)
        error_set(&db->error, ERROR_TOO_COSTLY,
                  "the query ran past its time limit (--query-time), or its client has gone; "
                  "select fewer profiles");
}
