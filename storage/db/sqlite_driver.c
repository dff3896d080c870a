#include "storage/db/sqlite_driver.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sqlite3.h>

#include "storage/db/dialect.h"
#include "storage/disk/syncs.h"

enum {
    BUSY_TIMEOUT_MS = 30000,
    CHECKPOINT_TIMEOUT_MS = 20, /* writers wait meanwhile */
    CHECKPOINT_PAGES = 1000,    /* as SQLite's default */
    PAGE_BYTES = 4096,
    STEPS_BETWEEN_CHECKS = 100000
};

typedef struct {
    Db db;
    sqlite3 *connection;
    GHashTable *statements; /* by their text */
    bool guards_syncs;
} Sqlite;

static sqlite3 *connection_of(Db *db) {
    return ((Sqlite *)db)->connection;
}

static sqlite3_stmt *statement_of(DbRows *rows) {
    return (sqlite3_stmt *)rows;
}

static bool may_write(const Db *db, GError **error) {
    return !((const Sqlite *)db)->guards_syncs || syncs_check(error);
}

/* True if the call that has just returned failed in a sync that is guarded. */
static bool note_failed_sync(Db *db) {
    int cause = errno ? errno : EIO, code = sqlite3_extended_errcode(connection_of(db));
    if (!((Sqlite *)db)->guards_syncs ||
        (code != SQLITE_IOERR_FSYNC && code != SQLITE_IOERR_DIR_FSYNC))
        return false;
    syncs_note_failure(cause);
    return true;
}

/* The cause is in errno: sqlite3_system_errno is not set by a commit, and keeps an older one. */
static void note_failure(Db *db) {
    int cause = errno;
    if (note_failed_sync(db) && !db->error)
        syncs_check(&db->error);
    if (db->error)
        return;
    sqlite3 *connection = connection_of(db);
    int code = sqlite3_errcode(connection);
    if (code == SQLITE_INTERRUPT) {
        db_note_overdue(db);
        return;
    }
    db->is_corrupt |= code == SQLITE_CORRUPT;
    const char *message = sqlite3_errmsg(connection);
    errno = cause;
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        error_set_errno(&db->error, "the archive's database: %s", message);
    else
        error_set(&db->error, code == SQLITE_FULL ? ERROR_DISK_FULL : ERROR_INTERNAL,
                  "the archive's database: %s", message);
}

static void close_connection(Db *db) {
    g_hash_table_unref(((Sqlite *)db)->statements);
    if (!may_write(db, NULL))
        sqlite3_db_config(connection_of(db), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(connection_of(db));
}

static void run_script(Db *db, const char *script) {
    errno = 0;
    if (sqlite3_exec(connection_of(db), script, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(db);
}

static int bind_value(sqlite3_stmt *statement, int position, const SqlValue *value) {
    switch (value->type) {
    case SQL_INTEGER:
        return sqlite3_bind_int64(statement, position, value->integer);
    case SQL_REAL:
        return sqlite3_bind_double(statement, position, value->real);
    case SQL_TEXT:
        return sqlite3_bind_text(statement, position, value->data, -1, SQLITE_STATIC);
    case SQL_BLOB:
        return sqlite3_bind_blob64(statement, position, value->data, (uint64_t)value->integer,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, position);
    }
}

static DbRows *query(Db *db, Sql sql) {
    Sqlite *self = (Sqlite *)db;
    sqlite3_stmt *statement = g_hash_table_lookup(self->statements, sql.text);
    if (!statement) {
        g_autofree char *text = dialect_for_sqlite(sql.text);
        if (sqlite3_prepare_v2(self->connection, text, -1, &statement, NULL) != SQLITE_OK) {
            note_failure(db);
            return NULL;
        }
        g_hash_table_insert(self->statements, g_strdup(sql.text), statement);
    }
    for (int i = 0; sql.values[i].type != SQL_END; i++)
        if (bind_value(statement, i + 1, &sql.values[i]) != SQLITE_OK)
            note_failure(db);
    return (DbRows *)statement;
}

static bool next(Db *db, DbRows *rows) {
    errno = 0;
    int result = sqlite3_step(statement_of(rows));
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        note_failure(db);
    return result == SQLITE_ROW;
}

/* Resetting a statement lets the log be recycled. */
static void finish(G_GNUC_UNUSED Db *db, DbRows *rows) {
    sqlite3_reset(statement_of(rows));
}

static void run(Db *db, Sql sql) {
    DbRows *rows = query(db, sql);
    while (!db->error && next(db, rows))
        continue;
    finish(db, rows);
}

static int64_t changes(Db *db) {
    return sqlite3_changes(connection_of(db));
}

/* Statements run when they are given. */
static void wait_for_nothing(G_GNUC_UNUSED Db *db) {
}

static uint64_t file_size(Db *db) {
    return (uint64_t)(db_integer(db, SQL("PRAGMA page_count")) *
                      db_integer(db, SQL("PRAGMA page_size")));
}

static void begin(Db *db, TransactionKind kind) {
    if (may_write(db, &db->error))
        run(db, SQL(kind == TRANSACTION_READ ? "BEGIN" : "BEGIN IMMEDIATE"));
}

/* Every write transaction has the whole database to itself. */
static void lock_nothing(G_GNUC_UNUSED Db *db, G_GNUC_UNUSED const uint64_t *keys,
                         G_GNUC_UNUSED size_t count) {
}

/* For stale_log.h. */
static void count_commit(Db *db) {
    int64_t count = db_integer(db, SQL("PRAGMA application_id"));
    g_autofree char *raise =
        g_strdup_printf("PRAGMA application_id = %d", (int)MIN(count + 1, INT32_MAX));
    db_script(db, raise);
}

static void roll_back(Db *db) {
    if (!sqlite3_get_autocommit(connection_of(db)))
        sqlite3_exec(connection_of(db), "ROLLBACK", NULL, NULL, NULL);
}

/* SQLite extends the log's index last, when a commit is already on the disk. */
static bool failed_in_log_index(Db *db) {
    int code = sqlite3_extended_errcode(connection_of(db));
    return code == SQLITE_IOERR_SHMSIZE || code == SQLITE_IOERR_SHMMAP || code == SQLITE_NOMEM;
}

/* The next start would find a commit that failed that late, although its files may have been
 * removed. So an empty commit takes its place in the log, even one that fails for the same lack of
 * room. */
static void overwrite_failed_commit(Db *db) {
    GError *failure = g_steal_pointer(&db->error);
    roll_back(db);
    count_commit(db);
    if (db->error && sqlite3_extended_errcode(connection_of(db)) != SQLITE_IOERR_SHMSIZE)
        syncs_note_failure(db->error->code == ERROR_DISK_FULL ? ENOSPC : EIO);
    g_clear_error(&db->error);
    db->error = failure;
}

/* The file grows before the commit, not at the checkpoint: a log that a full disk kept from being
 * moved could never be emptied, and deletions need it. The hint works only with a chunk size. */
static void commit(Db *db) {
    count_commit(db);
    sqlite3_int64 needed = (sqlite3_int64)db_size(db), before = 0;
    sqlite3_file *file = NULL;
    if (db->error || !may_write(db, &db->error))
        return;
    sqlite3_file_control(connection_of(db), "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    bool grows = file->pMethods->xFileSize(file, &before) == SQLITE_OK && needed > before;
    if (grows && file->pMethods->xFileControl(file, SQLITE_FCNTL_SIZE_HINT, &needed) != SQLITE_OK)
        error_set_errno(&db->error, "the archive's database cannot grow");
    db_run(db, SQL("COMMIT"));
    if (db->error && ((Sqlite *)db)->guards_syncs && failed_in_log_index(db))
        overwrite_failed_commit(db);
    if (grows && db->error)
        file->pMethods->xTruncate(file, before);
}

static int count_columns(DbRows *rows) {
    return sqlite3_column_count(statement_of(rows));
}

static const char *read_name(DbRows *rows, int column) {
    return sqlite3_column_name(statement_of(rows), column);
}

static ColumnType read_type(DbRows *rows, int column) {
    switch (sqlite3_column_type(statement_of(rows), column)) {
    case SQLITE_INTEGER:
        return COLUMN_INTEGER;
    case SQLITE_FLOAT:
        return COLUMN_REAL;
    case SQLITE_TEXT:
        return COLUMN_TEXT;
    case SQLITE_BLOB:
        return COLUMN_BLOB;
    default:
        return COLUMN_NULL;
    }
}

static int64_t read_int(DbRows *rows, int column) {
    return sqlite3_column_int64(statement_of(rows), column);
}

static double read_real(DbRows *rows, int column) {
    return sqlite3_column_double(statement_of(rows), column);
}

static const char *read_text(DbRows *rows, int column) {
    return (const char *)sqlite3_column_text(statement_of(rows), column);
}

static GBytes *read_blob(DbRows *rows, int column) {
    const void *data = sqlite3_column_blob(statement_of(rows), column);
    return g_bytes_new(data, (size_t)sqlite3_column_bytes(statement_of(rows), column));
}

static const DbDriver driver = {
    .close = close_connection,
    .script = run_script,
    .run = run,
    .changes = changes,
    .wait = wait_for_nothing,
    .size = file_size,
    .begin = begin,
    .lock = lock_nothing,
    .commit = commit,
    .query = query,
    .next = next,
    .finish = finish,
    .roll_back = roll_back,
    .column_count = count_columns,
    .column_name = read_name,
    .column_type = read_type,
    .column_int = read_int,
    .column_real = read_real,
    .column_text = read_text,
    .column_blob = read_blob,
};

static void finalize(gpointer statement) {
    sqlite3_finalize(statement);
}

static int is_overdue(void *db) {
    return !deadline_check(((Db *)db)->deadline, NULL);
}

static void configure(Sqlite *self) {
    sqlite3_busy_timeout(self->connection, BUSY_TIMEOUT_MS);
    sqlite3_progress_handler(self->connection, STEPS_BETWEEN_CHECKS, is_overdue, self);
    sqlite3_file_control(self->connection, "main", SQLITE_FCNTL_CHUNK_SIZE, &(int){PAGE_BYTES});
}

/* When SQLite cannot create a file, it next tries to read it, and would report it as missing. */
static int open_keeping_cause(const char *path, int flags, int mode) {
    static _Thread_local int refusal; /* of the call before */
    int fd = open(path, flags, mode);
    if (fd < 0 && errno == ENOENT && refusal)
        errno = refusal;
    refusal = fd < 0 && flags & O_CREAT ? errno : 0;
    return fd;
}

static void replace_open(void) {
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    vfs->xSetSystemCall(vfs, "open", (sqlite3_syscall_ptr)open_keeping_cause);
}

static Db *open_with(const char *path, int flags, const char *vfs) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, replace_open);
    Sqlite *self = g_new0(Sqlite, 1);
    self->db.driver = &driver;
    self->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    if (sqlite3_open_v2(path, &self->connection, flags | SQLITE_OPEN_NOMUTEX, vfs) != SQLITE_OK)
        note_failure(&self->db);
    else
        configure(self);
    return &self->db;
}

Db *db_open(const char *path, bool writable) {
    return open_with(
        path, writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY, NULL);
}

/* Even to read: a read-only connection would give up the lock that the process holds. */
Db *db_open_exclusive(const char *path) {
    return open_with(path, SQLITE_OPEN_READWRITE, "unix-excl");
}

static bool checkpoint(Db *db, int mode) {
    if (!may_write(db, NULL))
        return false;
    if (sqlite3_wal_checkpoint_v2(connection_of(db), "main", mode, NULL, NULL) == SQLITE_OK)
        return true;
    note_failed_sync(db);
    return false;
}

/* It replaces SQLite's automatic checkpoint, which tells nobody of a failure. */
static int after_commit(void *db, G_GNUC_UNUSED sqlite3 *connection, G_GNUC_UNUSED const char *name,
                        int pages) {
    if (pages >= CHECKPOINT_PAGES)
        checkpoint(db, SQLITE_CHECKPOINT_PASSIVE);
    return SQLITE_OK;
}

void db_guard_syncs(Db *db) {
    ((Sqlite *)db)->guards_syncs = true;
    if (!db->error)
        sqlite3_wal_hook(connection_of(db), after_commit, db);
}

sqlite3 *sqlite_connection(Db *db) {
    return db->driver == &driver ? connection_of(db) : NULL;
}

bool db_empty_log(Db *db) {
    sqlite3 *connection = sqlite_connection(db);
    if (!connection)
        return true;
    sqlite3_busy_timeout(connection, CHECKPOINT_TIMEOUT_MS);
    bool is_empty = checkpoint(db, SQLITE_CHECKPOINT_TRUNCATE);
    sqlite3_busy_timeout(connection, BUSY_TIMEOUT_MS);
    if (is_empty) /* its cached pages still have what page_gaps.h left out */
        sqlite3_db_release_memory(connection);
    return is_empty;
}
