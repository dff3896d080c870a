/* The inside of a Store, for storage/ only.
 *
 *     FOLDER/stackyard.db     the database
 *     FOLDER/originals/ID     each upload, as it came
 *     FOLDER/files/SHA256     symbol files and attachments
 *     FOLDER/incoming/        uploads in flight; emptied at start
 */
#pragma once

#include <pthread.h>

#include "storage/db.h"
#include "storage/decoded.h"
#include "storage/snapshot.h"

struct Store {
    char *database_path;
    int folder, originals, files, incoming; /* descriptors; the first holds the lock */

    /* One connection does every write and checkpoint: SQLite before 3.51.3 can corrupt a file
     * when two do. */
    pthread_mutex_t writer_lock;
    Db *writer;
    json_t *may_be_orphans; /* rows with the hashes of files that this transaction lets go of */

    /* For decodes in flight, which may have looked in the symbol store before it changed. The
     * serial rises after each commit; `symbol_changes` maps a build-id to the first serial that
     * shows its latest change, and belongs to the writer. */
    _Atomic uint64_t symbol_serial;
    GHashTable *symbol_changes;

    pthread_mutex_t files_lock;
    GHashTable *held_files;  /* hash to a count */
    GHashTable *known_files; /* a host file's inode and times to its hash */

    pthread_mutex_t readers_lock;
    GPtrArray *idle_readers;
};

struct Snapshot {
    Store *store;
    Db *db;
};

ProfileRef ref_of(const json_t *row);

/* Their keys as a JSON array, for json_each. The caller frees it. */
char *refs_to_json(const ProfileRefs *refs);

/* Takes the writing connection and begins a transaction. */
Db *store_begin_write(Store *store);
bool store_end_write(Store *store, GError **error);

/* A read-only connection, in a transaction: it sees one state of the archive until it is back. */
Db *store_borrow_reader(Store *store);
void store_return_reader(Store *store, Db *reader);

/* Fifty random bits, which also make a good name for a file. */
ProfileId store_random_id(void);

#define STORE_ORIGINS "('store', 'debuginfod')"
#define IS_FILE_WANTED                                                                             \
    "SELECT EXISTS (SELECT 1 FROM symbols WHERE hash = ?1) OR EXISTS (SELECT 1 FROM lookups "      \
    "WHERE hash = ?1)"                                                                             \
    " OR EXISTS (SELECT 1 FROM attachments WHERE hash = ?1)"

/* In a transaction: once it ends, those of the files in this query's `hash` column that nothing
 * wants any more are removed. */
void store_may_orphan(Store *store, Sql hashes);
void store_collect_files(Store *store, const json_t *rows);
FileHash file_hash_of(const json_t *row);

typedef enum {
    REFRESH_MUST_IMPROVE,
    REFRESH_MAY_WORSEN,
} RefreshRule;

/* Parts of transactions that other files make. */
void refresh_request(Db *db, SqlValue key, RefreshRule rule);
json_t *symbols_insert(Store *store, Db *db, const Decoded *decoded, SymbolOrigin origin);

/* A condition on a row of `modules`. With a build-id it holds only while some file is missing: with
 * all of them there, nothing can be done about the last unnamed addresses. */
#define MODULE_LACKS_A_FILE                                                                        \
    "(unnamed_samples OR cut_samples OR symbols IS NULL) AND (build_id IS NULL OR EXISTS ("        \
    " SELECT 1 FROM lookups WHERE lookups.profile = modules.profile"                               \
    " AND lookups.build_id = modules.build_id AND hash IS NULL"                                    \
    " AND NOT EXISTS (SELECT 1 FROM symbols WHERE symbols.build_id = lookups.build_id"             \
    "  AND symbols.kind = lookups.kind AND (has_symbols OR symbols.kind != 'kallsyms'))))"
