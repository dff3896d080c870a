/* The inside of a Store, for storage/ only.
 *
 *     FOLDER/stackyard.db     the database
 *     FOLDER/originals/ID     each upload, as it came
 *     FOLDER/originals/ID.zst or the same, compressed
 *     FOLDER/files/SHA256     symbol files and attachments
 *     FOLDER/incoming/        uploads in flight; emptied at start
 *     FOLDER/reserve          see space.h
 */
#pragma once

#include <pthread.h>

#include "storage/db.h"
#include "storage/decoded.h"
#include "storage/snapshot.h"

#define DATABASE_NAME "stackyard.db"
#define COMPRESSED_SUFFIX ".zst"
#define ORIGINAL_FILE_NAME "id || iif(original_form = 'zstd', '" COMPRESSED_SUFFIX "', '')"

/* Empty files, the first and the last of a backup. */
#define BACKUP_BEGUN "backup-begun"
#define BACKUP_COMPLETE "backup-complete"

struct Store {
    char *database_path;
    int folder, originals, files, incoming; /* descriptors; the first holds the lock */

    /* One connection does every write and checkpoint: SQLite before 3.51.3 can corrupt a file
     * when two do. */
    pthread_mutex_t writer_lock;
    Db *writer;
    json_t *may_be_orphans; /* rows with the hashes of files that this transaction lets go of */
    bool is_adding;

    /* While names are collected, writers mark those that they use, by key. */
    bool *names_taken;
    size_t name_keys;
    _Atomic bool has_garbage;

    uint64_t max_bytes;
    _Atomic uint64_t database_bytes;
    _Atomic int64_t file_bytes; /* originals, symbol files, and what uploads have claimed */
    _Atomic bool has_reserve;

    /* For decodes in flight, which may have looked in the symbol store before it changed. The
     * serial rises after each commit; `symbol_changes` maps a build-id to the first serial that
     * shows its latest change, and belongs to the writer. */
    _Atomic uint64_t symbol_serial;
    GHashTable *symbol_changes;

    pthread_mutex_t files_lock;
    GHashTable *held_files;    /* hash to a count */
    GHashTable *known_files;   /* a host file's inode and times to its hash */
    GHashTable *claimed_files; /* the same keys, while a thread is keeping the file */
    pthread_cond_t claim_ended;
    unsigned backups; /* in progress; they put off the removal of these: */
    GPtrArray *spared_originals;
    json_t *spared_files;

    pthread_mutex_t holds_lock;
    GHashTable *refresh_holds; /* a profile's id to the g_get_monotonic_time at which it lapses */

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

/* A new connection. It has the SQL function is_stored(hash), which is false for a symbol file that
 * is missing or has been found damaged. */
Db *store_connect(Store *store, bool writable);

/* Takes the writing connection and begins a transaction. The second is for one that stores
 * uploaded data, and so may not use the disk's reserve. */
Db *store_begin_write(Store *store);
Db *store_begin_adding(Store *store);
bool store_end_write(Store *store, GError **error);

/* A read-only connection, in a transaction: it sees one state of the archive until it is back. */
Db *store_borrow_reader(Store *store);
void store_return_reader(Store *store, Db *reader);

/* As db_rows, on such a connection. NULL on failure. */
json_t *store_read_rows(Store *store, Sql sql, GError **error);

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
void store_may_orphan_files_of(Store *store, SqlValue profile);
void store_collect_files(Store *store, const json_t *rows);
FileHash file_hash_of(const json_t *row);

/* After the commit that lets go of it; after a crash in between, the next start does it. The first
 * removes it in either form. */
void store_remove_original(Store *store, const char *id);
void store_remove_original_file(Store *store, const char *name);

typedef enum {
    REFRESH_MUST_IMPROVE,
    REFRESH_MAY_WORSEN,
} RefreshRule;

/* Fails by setting the sticky error. */
SqlValue profile_key(Db *db, const char *id);

/* Parts of transactions that other files make. */
void store_forget_profile(Store *store, SqlValue key);
void refresh_request(Db *db, SqlValue key, RefreshRule rule);
json_t *symbols_insert(Store *store, Db *db, const Decoded *decoded, SymbolOrigin origin);

/* A condition on a row of `modules`. With a build-id it holds only while some file is missing: with
 * all of them there, nothing can be done about the last unnamed addresses. */
#define MODULE_LACKS_A_FILE                                                                        \
    "(unnamed_samples OR cut_samples OR symbols IS NULL) AND (build_id IS NULL OR EXISTS ("        \
    " SELECT 1 FROM lookups WHERE lookups.profile = modules.profile"                               \
    " AND lookups.build_id = modules.build_id AND hash IS NULL"                                    \
    " AND NOT EXISTS (SELECT 1 FROM symbols WHERE symbols.build_id = lookups.build_id"             \
    "  AND symbols.kind = lookups.kind AND is_stored(symbols.hash)"                                \
    "  AND (has_symbols OR symbols.kind != 'kallsyms'))))"
