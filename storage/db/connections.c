#include "storage/db/connections.h"

#include <pthread.h>

#include "storage/db/postgres_driver.h"
#include "storage/db/sqlite_driver.h"

enum {
    MAX_IDLE_READERS = 8,
    IDLE_POSTGRES_READERS = 16,
    READERS_BESIDE_QUERIES = 12,
    READER_WAIT_SECONDS = 5
};

struct Connections {
    PostgresServer *postgres; /* or NULL, and the next four are set */
    char *path;
    bool is_exclusive;
    ConnectionSetup *setup;
    void *context;

    pthread_mutex_t lock;
    GPtrArray *idle_readers;
    GHashTable *borrowers; /* the thread that borrowed each of PostgreSQL's readers */
    pthread_cond_t returned;
    uint64_t returns;
    unsigned most_readers;
};

Connections *connections_new(const DataFolder *folder, ConnectionSetup *setup, void *context) {
    Connections *self = g_new(Connections, 1);
    *self = (Connections){
        .path = g_build_filename(folder->path, DATABASE_NAME, NULL),
        .setup = setup,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .idle_readers = g_ptr_array_new_with_free_func((GDestroyNotify)db_close),
    };
    return self;
}

Connections *connections_new_postgres(const char *url) {
    Connections *self = g_new(Connections, 1);
    *self = (Connections){
        .postgres = postgres_server_new(url),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .idle_readers = g_ptr_array_new_with_free_func((GDestroyNotify)db_close),
        .borrowers = g_hash_table_new(NULL, NULL),
        .returned = PTHREAD_COND_INITIALIZER,
        .most_readers = IDLE_POSTGRES_READERS,
    };
    return self;
}

PostgresServer *connections_postgres(const Connections *connections) {
    return connections->postgres;
}

void connections_allow_queries(Connections *connections, unsigned queries) {
    pthread_mutex_lock(&connections->lock);
    connections->most_readers = MIN(queries, INT_MAX) + READERS_BESIDE_QUERIES;
    pthread_mutex_unlock(&connections->lock);
}

void connections_free(Connections *connections) {
    g_ptr_array_unref(connections->idle_readers);
    g_clear_pointer(&connections->borrowers, g_hash_table_unref);
    g_clear_pointer(&connections->postgres, postgres_server_free);
    g_free(connections->path);
    g_free(connections);
}

const char *connections_path(const Connections *connections) {
    return connections->path;
}

void connections_make_exclusive(Connections *connections) {
    connections->is_exclusive = true;
}

Db *connections_open(Connections *connections, bool writable) {
    if (connections->postgres)
        return postgres_open(connections->postgres);
    Db *db = connections->is_exclusive ? db_open_exclusive(connections->path)
                                       : db_open(connections->path, writable);
    connections->setup(db, connections->context);
    return db;
}

static gboolean is_of_thread(G_GNUC_UNUSED gpointer reader, gpointer borrower, gpointer thread) {
    return borrower == thread;
}

/* A thread that has a reader never waits, since all that have one might be waiting. */
static bool await_turn(Connections *self) {
    while (g_hash_table_size(self->borrowers) >= self->most_readers &&
           !g_hash_table_find(self->borrowers, is_of_thread, g_thread_self())) {
        struct timespec end;
        clock_gettime(CLOCK_MONOTONIC, &end);
        end.tv_sec += READER_WAIT_SECONDS;
        uint64_t returns = self->returns;
        if (pthread_cond_clockwait(&self->returned, &self->lock, CLOCK_MONOTONIC, &end) != 0 &&
            self->returns == returns)
            return false;
    }
    return true;
}

static Db *take_idle(Connections *self) {
    GPtrArray *idle = self->idle_readers;
    return idle->len ? g_ptr_array_steal_index(idle, idle->len - 1) : NULL;
}

/* Opening one does not connect yet, so the lock may be held. */
static Db *take_postgres_reader(Connections *self) {
    bool has_turn = await_turn(self);
    Db *reader = has_turn ? take_idle(self) : NULL;
    if (!reader)
        reader = connections_open(self, false);
    if (has_turn)
        g_hash_table_insert(self->borrowers, reader, g_thread_self());
    else
        error_set(&reader->error, ERROR_BUSY, "all connections to the database are in use");
    return reader;
}

Db *connections_borrow_reader(Connections *connections) {
    pthread_mutex_lock(&connections->lock);
    Db *reader = connections->postgres ? take_postgres_reader(connections) : take_idle(connections);
    pthread_mutex_unlock(&connections->lock);
    if (!reader)
        reader = connections_open(connections, false);
    db_begin(reader, TRANSACTION_READ);
    return reader;
}

void connections_return_reader(Connections *connections, Db *reader) {
    reader->deadline = NULL;
    bool is_sound = db_roll_back(reader, NULL);
    pthread_mutex_lock(&connections->lock);
    if (connections->postgres && g_hash_table_remove(connections->borrowers, reader)) {
        connections->returns++;
        pthread_cond_signal(&connections->returned);
    }
    if (is_sound && connections->idle_readers->len <
                        (connections->postgres ? IDLE_POSTGRES_READERS : MAX_IDLE_READERS))
        g_ptr_array_add(connections->idle_readers, g_steal_pointer(&reader));
    pthread_mutex_unlock(&connections->lock);
    g_clear_pointer(&reader, db_close);
}

json_t *connections_read_rows(Connections *connections, Sql sql, GError **error) {
    Db *db = connections_borrow_reader(connections);
    g_autoptr(json_t) rows = db_rows(db, sql);
    bool is_read = db_check(db, error);
    connections_return_reader(connections, db);
    return is_read ? g_steal_pointer(&rows) : NULL;
}
