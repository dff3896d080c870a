#include "tests/unit/support/postgres.h"

#include <signal.h>

#include "storage/db/connections.h"
#include "storage/db/cursor.h"
#include "storage/db/postgres_schema.h"

#define COUNT_ROWS SQL("SELECT count(*) FROM t")
#define WAITING_FOR_LOCKS SQL("SELECT count(*) FROM pg_locks WHERE NOT granted")

/* Of the running test's own database, which has the schema and the table t. */
static Connections *pool;
static Db *db, *other;

static void assert_sound(Db *connection) {
    g_autoptr(GError) error = NULL;
    db_check(connection, &error);
    g_assert_no_error(error);
}

static void assert_failed(Db *connection, ErrorCode code, const char *words) {
    g_autoptr(GError) error = NULL;
    g_assert_false(db_check(connection, &error));
    g_assert_error(error, STACKYARD_ERROR, (int)code);
    if (!strstr(error->message, words))
        g_error("\"%s\" lacks \"%s\"", error->message, words);
}

static void commit(Db *connection) {
    g_autoptr(GError) error = NULL;
    db_end_write(connection, &error);
    g_assert_no_error(error);
}

static void insert(Db *connection, int64_t key) {
    db_run(connection, SQL("INSERT INTO t (key) VALUES (?)", sql_int(key)));
}

static void test_values_keep_their_types(void) {
    g_autoptr(GBytes) bytes = g_bytes_new_static("a\0\xff", 3);
    g_auto(DbCursor) row = db_query(
        db,
        SQL("SELECT ?1, ?2, ?3, ?4, ?5, ?5 IS NULL, -7, 2.5, ?6, lower(?2), instr(?2, char(39))",
            sql_int(INT64_MIN), sql_text("É'; --"), sql_blob(bytes), sql_real(0.1), sql_text(NULL),
            sql_text("\xff")));
    g_assert_true(db_next(&row));
    g_autoptr(GBytes) read = column_blob(&row, 2);
    g_assert_cmpint(column_int(&row, 0), ==, INT64_MIN);
    g_assert_cmpstr(column_text(&row, 1), ==, "É'; --");
    g_assert_true(g_bytes_equal(read, bytes));
    g_assert_cmpfloat(column_real(&row, 3), ==, 0.1);
    g_assert_true(column_is_null(&row, 4));
    g_assert_cmpint(column_int(&row, 5), ==, 1);
    g_assert_cmpstr(column_text(&row, 6), ==, "-7");
    g_assert_cmpfloat(column_real(&row, 7), ==, 2.5);
    g_assert_cmpstr(column_text(&row, 8), ==, "\uFFFD");
    g_assert_cmpstr(column_text(&row, 9), ==, "É'; --");
    g_assert_cmpint(column_int(&row, 10), ==, 2);
    g_assert_false(db_next(&row));
}

static void test_sums_are_exact(void) {
    const int64_t values[] = {0, -1, 10000, 100000000, INT64_MAX - 1, INT64_MIN};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        g_assert_cmpint(db_integer(db, SQL("SELECT sum(?)", sql_int(values[i]))), ==, values[i]);
    g_assert_cmpint(db_integer(db, SQL("SELECT sum(?) * 2", sql_int(INT64_MAX))), ==, INT64_MAX);
}

static void test_failure_undoes_the_transaction(void) {
    db_begin(db, TRANSACTION_WRITE);
    insert(db, 1);
    insert(db, 1);
    db_run(db, SQL("UPDATE t SET key = 5"));
    assert_failed(db, ERROR_INTERNAL, "duplicate key");
    g_assert_false(db_end_write(db, NULL)); /* although the error was taken */
    g_assert_cmpint(db_integer(db, COUNT_ROWS), ==, 0);

    db_begin(db, TRANSACTION_WRITE);
    insert(db, 1);
    db_run(db, SQL("UPDATE t SET key = 5")); /* whose preparation was skipped */
    g_assert_cmpint(db_changes(db), ==, 1);
    commit(db);
    g_assert_cmpint(db_integer(other, SQL("SELECT key FROM t")), ==, 5);
}

/* Far more than the sockets hold, in both directions at once. */
static void test_long_pipeline_does_not_deadlock(void) {
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_malloc0(1 << 14), 1 << 14);
    db_begin(db, TRANSACTION_WRITE);
    for (int i = 0; i < 3000; i++)
        db_run(db, SQL("INSERT INTO t VALUES (?1, ?2) RETURNING ?2", sql_int(i), sql_blob(bytes)));
    commit(db);
    g_assert_cmpint(db_integer(db, SQL("SELECT sum(length(data)) FROM t")), ==, 3000 << 14);
}

/* The first rows can be read although the last one fails. */
static void test_rows_are_streamed(void) {
    g_auto(DbCursor) row =
        db_query(db, SQL("SELECT n, 1 / (n - 5000) FROM generate_series(1, 5000) AS n"));
    int count = 0;
    while (db_next(&row))
        count++;
    g_assert_cmpint(count, ==, 4999);
    assert_failed(db, ERROR_INTERNAL, "division by zero");
}

static void test_cursors_nest_and_stop_early(void) {
    db_begin(db, TRANSACTION_WRITE);
    DbCursor row = db_query(db, SQL("SELECT generate_series(1, 5000)"));
    for (int i = 1; i <= 20; i++) {
        g_assert_true(db_next(&row));
        insert(db, i);
        g_assert_cmpint(db_integer(db, SQL("SELECT key FROM t ORDER BY key DESC")), ==, i);
        g_assert_cmpint(column_int(&row, 0), ==, i);
    }
    db_cursor_clear(&row);
    commit(db);
    g_assert_cmpint(db_integer(other, COUNT_ROWS), ==, 20);
}

static void test_statements_beyond_the_cache_work(void) {
    for (int i = 0; i < 600; i++) {
        g_autofree char *text = g_strdup_printf("SELECT %d + ?", i);
        g_assert_cmpint(db_integer(db, SQL(text, sql_int(1))), ==, i + 1);
    }
    g_assert_cmpint(db_integer(db, SQL("SELECT count(*) FROM pg_prepared_statements")), ==, 512);
}

static void test_reader_sees_one_state(void) {
    Db *reader = connections_borrow_reader(pool);
    g_assert_cmpint(db_integer(reader, COUNT_ROWS), ==, 0);
    insert(db, 1);
    g_assert_cmpint(db_integer(reader, COUNT_ROWS), ==, 0);
    connections_return_reader(pool, reader);
    reader = connections_borrow_reader(pool);
    g_assert_cmpint(db_integer(reader, COUNT_ROWS), ==, 1);
    connections_return_reader(pool, reader);
}

static void end_other_sessions(void) {
    db_run(db, SQL("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity"
                   " WHERE datname = current_database() AND pid != pg_backend_pid()"));
}

static void test_stale_connection_is_replaced(void) {
    insert(db, 1);
    for (int i = 0; i < 3; i++) {
        Db *reader = connections_borrow_reader(pool);
        g_assert_cmpint(db_integer(reader, COUNT_ROWS), ==, 1);
        connections_return_reader(pool, reader);
        end_other_sessions();
    }
}

static void test_broken_transaction_is_not_continued(void) {
    db_begin(other, TRANSACTION_WRITE);
    insert(other, 1);
    assert_sound(other);
    end_other_sessions();
    insert(other, 2);
    assert_failed(other, ERROR_BUSY, "database");
    insert(other, 3);
    g_assert_false(db_end_write(other, NULL));
    g_assert_cmpint(db_integer(other, COUNT_ROWS), ==, 0);
}

/* The setting changes after the session has begun, as it does when the server is reconfigured. */
static void test_commit_is_durable(void) {
    const char *settings[][2] = {{"off", "on"}, {"remote_apply", "remote_apply"}};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        db_run(db,
               SQL("SELECT set_config('synchronous_commit', ?, false)", sql_text(settings[i][0])));
        db_begin(db, i ? TRANSACTION_CONCURRENT : TRANSACTION_WRITE);
        g_autoptr(json_t) row = db_row(db, SQL("SHOW synchronous_commit"));
        g_assert_cmpstr(row_text(row, "synchronous_commit"), ==, settings[i][1]);
        commit(db);
    }
}

static void test_slow_statement_is_no_outage(void) {
    g_assert_cmpint(db_integer(db, SQL("SELECT 7 FROM pg_sleep(2.5)")), ==, 7);
}

static void test_stopped_server_is_an_outage(void) {
    db_begin(db, TRANSACTION_READ);
    int backend = (int)db_integer(db, SQL("SELECT pg_backend_pid()"));
    g_assert_cmpint(backend, >, 1);
    kill(backend, SIGSTOP);
    kill(test_postgres_pid(), SIGSTOP);
    db_integer(db, COUNT_ROWS);
    kill(test_postgres_pid(), SIGCONT);
    kill(backend, SIGCONT);
    assert_failed(db, ERROR_BUSY, "does not answer");
    db_roll_back(db, NULL);
    while (db_integer(db, SQL("SELECT 1")) != 1) {
        assert_failed(db, ERROR_BUSY, "does not answer");
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    }
}

static void test_absent_standby_is_an_outage(void) {
    db_script(other,
              "ALTER SYSTEM SET synchronous_standby_names = absent; SELECT pg_reload_conf()");
    assert_sound(other);
    for (int key = 0; !db->error; key++) /* the setting takes a moment */
        insert(db, key);
    db_script(other, "ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf()");
    assert_failed(db, ERROR_BUSY, "synchronous standby");
}

static void test_deadline_ends_the_statement(void) {
    Deadline deadline = {.end = g_get_monotonic_time() + 300 * G_TIME_SPAN_MILLISECOND,
                         .next_check = INT64_MAX};
    db->deadline = &deadline;
    db_run(db, SQL("SELECT pg_sleep(3600)"));
    db->deadline = NULL;
    assert_failed(db, ERROR_TOO_COSTLY, "--query-time");
    while (
        db_integer(db, SQL("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")))
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
}

static gpointer insert_next(gpointer kind) {
    g_autoptr(Db) own = connections_open(pool, true);
    db_begin(own, *(TransactionKind *)kind);
    db_lock(own, (uint64_t[]){9, 4}, 2);
    insert(own, db_integer(own, COUNT_ROWS));
    commit(own);
    return NULL;
}

/* Without the wait, both would insert the same key. */
static void assert_waits(TransactionKind first, TransactionKind second) {
    db_begin(db, first);
    if (first == second && first == TRANSACTION_CONCURRENT)
        db_lock(db, (uint64_t[]){4}, 1);
    else if (second == TRANSACTION_CONCURRENT)
        db_exclude_concurrent(db);
    int64_t count = db_integer(db, COUNT_ROWS);
    GThread *thread = g_thread_new(NULL, insert_next, &second);
    while (!db_integer(other, WAITING_FOR_LOCKS))
        g_assert_cmpint(db_integer(other, COUNT_ROWS), ==, count);
    insert(db, count);
    commit(db);
    g_thread_join(thread);
    g_assert_cmpint(db_integer(db, COUNT_ROWS), ==, count + 2);
}

static void test_writers_take_turns(void) {
    assert_waits(TRANSACTION_WRITE, TRANSACTION_WRITE);
    assert_waits(TRANSACTION_WRITE, TRANSACTION_CONCURRENT);
    assert_waits(TRANSACTION_CONCURRENT, TRANSACTION_CONCURRENT);

    db_begin(db, TRANSACTION_CONCURRENT);
    db_lock(db, (uint64_t[]){5}, 1);
    assert_sound(db);
    insert_next(&(TransactionKind){TRANSACTION_CONCURRENT});
    commit(db);

    db_begin(db, TRANSACTION_WRITE);
    assert_sound(db);
    insert_next(&(TransactionKind){TRANSACTION_CONCURRENT});
    commit(db);
}

static gpointer read_once(G_GNUC_UNUSED gpointer unused) {
    Db *reader = connections_borrow_reader(pool);
    GError *error = NULL;
    db_check(reader, &error);
    connections_return_reader(pool, reader);
    return error;
}

static void test_pool_is_bounded(void) {
    Db *readers[17]; /* a thread that has one may pass the bound */
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        assert_sound(readers[i] = connections_borrow_reader(pool));
    g_autoptr(GError) refusal = g_thread_join(g_thread_new(NULL, read_once, NULL));
    g_assert_error(refusal, STACKYARD_ERROR, ERROR_BUSY);
    connections_allow_queries(pool, G_N_ELEMENTS(readers));
    g_assert_null(g_thread_join(g_thread_new(NULL, read_once, NULL)));
    connections_allow_queries(pool, 1);
    GThread *waiter = g_thread_new(NULL, read_once, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        connections_return_reader(pool, readers[i]);
    g_assert_null(g_thread_join(waiter));
}

static gpointer migrate(G_GNUC_UNUSED gpointer unused) {
    g_autoptr(Db) own = connections_open(pool, true);
    GError *error = NULL;
    postgres_migrate(own, &error);
    return error;
}

static void test_servers_migrate_once(void) {
    db_script(db, "DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    GThread *threads[3];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(NULL, migrate, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        g_autoptr(GError) error = g_thread_join(threads[i]);
        g_assert_no_error(error);
    }
    g_assert_cmpint(db_integer(db, SQL("SELECT count(*) FROM series_horizons")), ==, 1);
}

static void test_newer_format_is_refused(void) {
    db_run(db, SQL("INSERT INTO formats VALUES (99, '7.1')"));
    g_autoptr(GError) at_start = migrate(NULL), later = read_once(NULL);
    g_assert_error(at_start, STACKYARD_ERROR, ERROR_CONFLICT);
    g_assert_nonnull(strstr(at_start->message, "version 99, from a newer stackyard (7.1)"));
    g_assert_error(later, STACKYARD_ERROR, ERROR_BUSY);
    g_assert_nonnull(strstr(later->message, "a newer stackyard (7.1)"));
    db_begin(db, TRANSACTION_WRITE);
    insert(db, 1);
    g_assert_false(db_end_write(db, NULL));
    g_assert_cmpint(db_integer(db, COUNT_ROWS), ==, 0);
}

/* Random letters, since PostgreSQL compresses an index's entries. */
static void test_long_names_are_unique(void) {
    char name[20000] = "\\x";
    for (size_t i = 2; i < sizeof name - 1; i++)
        name[i] = (char)g_test_rand_int_range('A', 'z');
    for (int i = 0; i < 2; i++) {
        db_run(db, SQL("INSERT INTO functions (name) VALUES (?) ON CONFLICT (name) DO NOTHING",
                       sql_text(name)));
        g_assert_cmpint(db_changes(db), ==, i == 0);
    }
    g_assert_cmpint(db_integer(db, SQL("SELECT key FROM functions WHERE name = ?", sql_text(name))),
                    ==, 1);
}

static void test_foreign_keys_have_indexes(void) {
    g_auto(DbCursor) row = db_query(db, SQL("SELECT count(*), count(*) FILTER (WHERE confdeltype = "
                                            "'c' AND EXISTS (SELECT 1 FROM pg_index"
                                            " WHERE indrelid = conrelid AND indkey[0] = "
                                            "conkey[1])) FROM pg_constraint WHERE contype = 'f'"));
    g_assert_true(db_next(&row));
    g_assert_cmpint(column_int(&row, 0), >, 10);
    g_assert_cmpint(column_int(&row, 1), ==, column_int(&row, 0));
}

static void test_password_is_never_shown(void) {
    const char *passwords[] = {"secret%zz", "a@secret", "secret/a", "1/secret", "a/b?secret"};
    for (size_t i = 0; i < G_N_ELEMENTS(passwords); i++) {
        g_autofree char *url =
            g_strdup_printf("postgresql://localhost:%s@127.0.0.1/a", passwords[i]);
        Connections *connections = connections_new_postgres(url);
        Db *reader = connections_borrow_reader(connections);
        g_assert_null(strstr(reader->error->message, "secret"));
        assert_failed(reader, ERROR_BAD_PARAMETER, "URL");
        connections_return_reader(connections, reader);
        connections_free(connections);
    }
}

typedef struct {
    const char *path;
    void (*run)(void);
} Test;

static Connections *connect_to(const char *database) {
    g_autofree char *url = test_postgres_url(database);
    return connections_new_postgres(url);
}

static void run_in(const char *database, const char *script, bool migrates) {
    Connections *connections = connect_to(database);
    Db *own = connections_open(connections, true);
    g_autoptr(GError) error = NULL;
    if (migrates)
        postgres_migrate(own, &error);
    g_assert_no_error(error);
    db_script(own, script);
    assert_sound(own);
    db_close(own);
    connections_free(connections);
}

static void run_test(gconstpointer test) {
    if (!test_postgres_pid()) {
        g_test_skip("needs PostgreSQL");
        return;
    }
    run_in("postgres", "DROP DATABASE IF EXISTS test WITH (FORCE); CREATE DATABASE test", false);
    pool = connect_to("test");
    db = connections_open(pool, true);
    other = connections_open(pool, true);
    ((const Test *)test)->run();
    assert_sound(db);
    assert_sound(other);
    db_close(db);
    db_close(other);
    connections_free(pool);
}

static const Test tests[] = {
    {"/postgres/values-keep-their-types", test_values_keep_their_types},
    {"/postgres/sums-are-exact", test_sums_are_exact},
    {"/postgres/failure-undoes-the-transaction", test_failure_undoes_the_transaction},
    {"/postgres/long-pipeline-does-not-deadlock", test_long_pipeline_does_not_deadlock},
    {"/postgres/rows-are-streamed", test_rows_are_streamed},
    {"/postgres/cursors-nest-and-stop-early", test_cursors_nest_and_stop_early},
    {"/postgres/statements-beyond-the-cache-work", test_statements_beyond_the_cache_work},
    {"/postgres/reader-sees-one-state", test_reader_sees_one_state},
    {"/postgres/stale-connection-is-replaced", test_stale_connection_is_replaced},
    {"/postgres/broken-transaction-is-not-continued", test_broken_transaction_is_not_continued},
    {"/postgres/commit-is-durable", test_commit_is_durable},
    {"/postgres/slow-statement-is-no-outage", test_slow_statement_is_no_outage},
    {"/postgres/stopped-server-is-an-outage", test_stopped_server_is_an_outage},
    {"/postgres/absent-standby-is-an-outage", test_absent_standby_is_an_outage},
    {"/postgres/deadline-ends-the-statement", test_deadline_ends_the_statement},
    {"/postgres/writers-take-turns", test_writers_take_turns},
    {"/postgres/pool-is-bounded", test_pool_is_bounded},
    {"/postgres/servers-migrate-once", test_servers_migrate_once},
    {"/postgres/newer-format-is-refused", test_newer_format_is_refused},
    {"/postgres/long-names-are-unique", test_long_names_are_unique},
    {"/postgres/foreign-keys-have-indexes", test_foreign_keys_have_indexes},
    {"/postgres/password-is-never-shown", test_password_is_never_shown},
};

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add_data_func(tests[i].path, &tests[i], run_test);
    if (!test_postgres_start())
        return g_test_run();
    run_in("template1", "CREATE TABLE t (key bigint PRIMARY KEY, data bytea)", true);
    int status = g_test_run();
    test_postgres_stop();
    return status;
}
