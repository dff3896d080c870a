/* The inside of a Store, for storage/ only.
 *
 *     FOLDER/stackyard.db     the database
 *     FOLDER/originals/ID     each upload, as it came
 *     FOLDER/incoming/        uploads in flight; emptied at start
 */
#pragma once

#include <pthread.h>

#include "storage/db.h"
#include "storage/store.h"

struct Store {
    char *database_path;
    int folder, originals, incoming; /* descriptors; the first holds the lock */

    /* One connection does every write and checkpoint: SQLite before 3.51.3 can corrupt a file
     * when two do. */
    pthread_mutex_t writer_lock;
    Db *writer;

    pthread_mutex_t readers_lock;
    GPtrArray *idle_readers;
};

/* Takes the writing connection and begins a transaction. */
Db *store_begin_write(Store *store);
bool store_end_write(Store *store, GError **error);

/* A read-only connection, in a transaction: it sees one state of the archive until it is back. */
Db *store_borrow_reader(Store *store);
void store_return_reader(Store *store, Db *reader);

/* Fifty random bits, which also make a good name for a file. */
ProfileId store_random_id(void);
