/* Opens connections to the database, and keeps a pool of readers. */
#pragma once

#include "storage/db/db.h"
#include "storage/db/postgres_server.h"
#include "storage/disk/data_folder.h"

typedef struct Connections Connections;

/* Called for each new connection, to give it SQL functions. */
typedef void ConnectionSetup(Db *db, void *context);

Connections *connections_new(const DataFolder *folder, ConnectionSetup *setup, void *context);

/* A bad URL is the first error of each connection. */
Connections *connections_new_postgres(const char *url);

/* NULL for SQLite. */
PostgresServer *connections_postgres(const Connections *connections);

/* Sets PostgreSQL's limit on readers so that this many long queries leave some for the rest. */
void connections_allow_queries(Connections *connections, unsigned queries);

/* Closes the idle readers. All that may still be done with other connections is to close them. */
void connections_free(Connections *connections);

/* Of SQLite's file. */
const char *connections_path(const Connections *connections);

/* From now on, opens them with db_open_exclusive. Call it while none is open. */
void connections_make_exclusive(Connections *connections);

/* A connection that the caller closes. */
Db *connections_open(Connections *connections, bool writable);

/* A read-only connection, in a transaction: it sees one state of the database until it is
 * returned. PostgreSQL's are limited: a thread that has none waits its turn, and if no other is
 * returned for some seconds its reader has ERROR_BUSY. */
Db *connections_borrow_reader(Connections *connections);
void connections_return_reader(Connections *connections, Db *reader);

/* As db_rows, on such a connection. NULL on failure. */
json_t *connections_read_rows(Connections *connections, Sql sql, GError **error);
