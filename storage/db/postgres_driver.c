#include "storage/db/postgres_driver.h"

#include "storage/db/dialect.h"
#include "storage/db/postgres_pipeline.h"
#include "storage/db/schema.h"

/* Advisory locks are named by two numbers. The first is "styd" in ASCII. */
#define LOCK_CLASS "1937013092"
#define CATALOG_LOCK "(" LOCK_CLASS ", -1)"
#define CONCURRENT_LOCK "(" LOCK_CLASS ", -2)"

/* A server that hangs in a write, or stops reading, loses its locks before the others'
 * lock_timeout. The commit is durable whatever the database's default has become. */
#define WRITE_SETTINGS                                                                             \
    "set_config('idle_in_transaction_session_timeout', '20s', true),"                              \
    " set_config('tcp_user_timeout', '20s', true), set_config('synchronous_commit',"               \
    " replace(current_setting('synchronous_commit'), 'off', 'on'), true)"

static const char check_archive[] =
    "SELECT refuse(format('a newer stackyard (%s) has migrated it to format version %s; upgrade"
    " this server', release, version)) FROM formats WHERE version > ?1 UNION ALL"
    " SELECT refuse('a restore has begun in it; start this server again once that has finished')"
    " FROM pairing WHERE ?2 NOT IN (0, generation)";

enum {
    /* Keys share this many locks, since the server's table of locks has a fixed size. */
    KEY_LOCKS = 256
};

typedef struct {
    Db db;
    Pipeline pipeline;
    bool in_transaction;
} Postgres;

typedef struct {
    Answer *answer;
    char (*numbers)[G_ASCII_DTOSTR_BUF_SIZE]; /* by column, for those that are read as text */
} Rows;

static Postgres *postgres_of(Db *db) {
    return (Postgres *)db;
}

static void close_connection(Db *db) {
    pipeline_clear(&postgres_of(db)->pipeline);
}

/* Outside a transaction, a statement may have a new connection. */
static bool prepare_to_send(Postgres *self) {
    if (!self->in_transaction)
        pipeline_revive(&self->pipeline);
    return !self->db.error;
}

/* There it also commits by itself, which has to be waited for. */
static void end_statement(Postgres *self) {
    if (!self->in_transaction)
        pipeline_drain(&self->pipeline);
}

static void run_as(Postgres *self, Sql sql, SendKind kind) {
    if (!prepare_to_send(self))
        return;
    pipeline_send(&self->pipeline, sql, kind);
    end_statement(self);
}

static void run(Db *db, Sql sql) {
    run_as(postgres_of(db), sql, SEND_RUN);
}

/* Pipeline mode takes one statement at a time. */
static void run_script(Db *db, const char *script) {
    g_auto(GStrv) statements = dialect_split(script);
    for (char **statement = statements; *statement && !db->error; statement++)
        run_as(postgres_of(db), SQL(*statement), SEND_ONCE);
}

static void confirm(Db *db) {
    pipeline_confirm(&postgres_of(db)->pipeline);
}

static int64_t changes(Db *db) {
    confirm(db);
    return db->error ? 0 : postgres_of(db)->pipeline.changes;
}

static DbRows *query(Db *db, Sql sql) {
    if (!prepare_to_send(postgres_of(db)))
        return NULL;
    Rows rows = {pipeline_query(&postgres_of(db)->pipeline, sql)};
    return g_memdup2(&rows, sizeof rows);
}

static Answer *answer_of(DbRows *rows) {
    return ((Rows *)rows)->answer;
}

static bool next(Db *db, DbRows *rows) {
    return pipeline_next_row(&postgres_of(db)->pipeline, answer_of(rows));
}

static void finish(Db *db, DbRows *rows) {
    pipeline_forget(&postgres_of(db)->pipeline, answer_of(rows));
    g_free(((Rows *)rows)->numbers);
    g_free(rows);
    end_statement(postgres_of(db));
}

static int count_columns(DbRows *rows) {
    return answer_of(rows)->names ? (int)g_strv_length(answer_of(rows)->names) : 0;
}

static const char *read_name(DbRows *rows, int column) {
    return answer_of(rows)->names[column];
}

/* As in SQLite, a column that is not there is NULL. */
static const Field *field_at(DbRows *rows, int column) {
    static const Field null = {COLUMN_NULL};
    const DecodedRow *row = answer_of(rows)->current;
    return row && column < count_columns(rows) ? &row->fields[column] : &null;
}

static ColumnType read_type(DbRows *rows, int column) {
    return field_at(rows, column)->type;
}

static int64_t read_int(DbRows *rows, int column) {
    const Field *field = field_at(rows, column);
    return field->data ? g_ascii_strtoll(field->data, NULL, 10) : field->integer;
}

static double read_real(DbRows *rows, int column) {
    const Field *field = field_at(rows, column);
    return field->data ? g_ascii_strtod(field->data, NULL) : field->real;
}

static const char *read_text(DbRows *rows, int column) {
    Rows *self = (Rows *)rows;
    const Field *field = field_at(rows, column);
    if (field->data || field->type == COLUMN_NULL)
        return field->data;
    if (!self->numbers)
        self->numbers = g_malloc_n((size_t)count_columns(rows), sizeof *self->numbers);
    char *text = self->numbers[column];
    if (field->type == COLUMN_REAL)
        return g_ascii_dtostr(text, sizeof *self->numbers, field->real);
    g_snprintf(text, sizeof *self->numbers, "%" G_GINT64_FORMAT, field->integer);
    return text;
}

static GBytes *read_blob(DbRows *rows, int column) {
    const Field *field = field_at(rows, column);
    return g_bytes_new(field->data, field->size);
}

static uint64_t no_local_size(G_GNUC_UNUSED Db *db) {
    return 0;
}

/* A writer reads what is committed, so that its statements see what the lock's last holder did. */
static void begin_unchecked(Db *db, TransactionKind kind) {
    Postgres *self = postgres_of(db);
    prepare_to_send(self);
    self->in_transaction = true;
    db_run(db, SQL(kind == TRANSACTION_READ ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                            : "BEGIN ISOLATION LEVEL READ COMMITTED"));
    if (kind == TRANSACTION_WRITE)
        db_run(db, SQL("SELECT " WRITE_SETTINGS ", pg_advisory_xact_lock" CATALOG_LOCK));
    else if (kind == TRANSACTION_CONCURRENT)
        db_run(db, SQL("SELECT " WRITE_SETTINGS ", pg_advisory_xact_lock_shared" CONCURRENT_LOCK));
}

static void begin(Db *db, TransactionKind kind) {
    begin_unchecked(db, kind);
    db_run(db, SQL(check_archive, sql_int(NEWEST_FORMAT),
                   sql_int(postgres_generation(postgres_of(db)->pipeline.server))));
}

static void exclude_concurrent(Db *db) {
    db_run(db, SQL("SELECT pg_advisory_xact_lock" CONCURRENT_LOCK));
}

void postgres_begin_migration(Db *db) {
    begin_unchecked(db, TRANSACTION_WRITE);
    exclude_concurrent(db);
}

static void lock(Db *db, const uint64_t *keys, size_t count) {
    bool is_wanted[KEY_LOCKS] = {0};
    for (size_t i = 0; i < count; i++)
        is_wanted[keys[i] % KEY_LOCKS] = true;
    for (int i = 0; i < KEY_LOCKS; i++)
        if (is_wanted[i])
            db_run(db, SQL("SELECT pg_advisory_xact_lock(" LOCK_CLASS ", CAST(? AS integer))",
                           sql_int(i)));
}

/* After a failure that the caller has cleared, COMMIT would roll back and report success. */
static void commit(Db *db) {
    Postgres *self = postgres_of(db);
    if (self->pipeline.failure) {
        db->error = g_error_copy(self->pipeline.failure);
        return;
    }
    pipeline_send(&self->pipeline, SQL("COMMIT"), SEND_RUN);
    pipeline_drain(&self->pipeline);
    self->in_transaction = db->error != NULL;
}

/* The next transaction reads the reply, which saves each reader a round trip. */
static void roll_back(Db *db) {
    Postgres *self = postgres_of(db);
    pipeline_drain(&self->pipeline);
    if (self->pipeline.connection &&
        PQtransactionStatus(self->pipeline.connection) != PQTRANS_IDLE) {
        pipeline_send(&self->pipeline, SQL("ROLLBACK"), SEND_UNHEEDED);
        pipeline_sync(&self->pipeline);
    }
    self->in_transaction = false;
}

static const DbDriver driver = {
    .close = close_connection,
    .script = run_script,
    .run = run,
    .changes = changes,
    .wait = confirm,
    .size = no_local_size,
    .begin = begin,
    .lock = lock,
    .exclude_concurrent = exclude_concurrent,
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

Db *postgres_open(PostgresServer *server) {
    Postgres *self = g_new(Postgres, 1);
    *self = (Postgres){.db = {&driver}, .pipeline = pipeline_new(&self->db, server)};
    return &self->db;
}
