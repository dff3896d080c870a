/* The inside of a Store, for storage/ only.
 *
 *     FOLDER/stackyard.db     the database
 *     FOLDER/originals/ID     each upload, as it came
 *     FOLDER/originals/ID.zst or the same, compressed
 *     FOLDER/files/SHA256     symbol files and attachments
 *     FOLDER/incoming/        uploads in flight; emptied at start
 *     FOLDER/reserve          see space.h
 *     FOLDER/set-aside/       see set_aside.h
 */
#pragma once

#include <pthread.h>

#include "storage/catalog/decoded.h"
#include "storage/db/db.h"
#include "storage/db/page_gaps.h"
#include "storage/objects/originals.h"
#include "storage/store.h"

#define DATABASE_NAME "stackyard.db"
#define COMPRESSED_SUFFIX ".zst"

/* Empty files, the first and the last of a backup. */
#define BACKUP_BEGUN "backup-begun"
#define BACKUP_COMPLETE "backup-complete"

/* In a backup that lacks something: a line for each thing. */
#define BACKUP_DAMAGE "backup-damage.txt"

/* What a backup may hold between its first file and its last. */
#define BACKUP_PATH                                                                                \
    "\\A(stackyard\\.db|backup-damage\\.txt|originals/[0-9a-z]{10}(\\.zst)?|files/"                \
    "[0-9a-f]{64})\\z"

typedef enum {
    WRITE_ADDING,
    WRITE_CHANGING,
    WRITE_ON_RESERVE, /* this and the next are changes on a full disk */
    WRITE_DELETING_ON_RESERVE,
} WriteKind;

struct Store {
    char *database_path;
    bool is_exclusive;                      /* see db_open_exclusive */
    int folder, originals, files, incoming; /* descriptors; the first holds the lock */

    /* One connection does every write and checkpoint: SQLite before 3.51.3 can corrupt a file
     * when two do. */
    pthread_mutex_t writer_lock;
    Db *writer;
    PageGaps gaps;
    json_t *may_be_orphans; /* rows with the hashes of files that this transaction lets go of */
    WriteKind write_kind;
    bool ran_out_of_room;   /* a change did, and nothing has been added since */
    GHashTable *saved_uses; /* taken from `used_files` by this transaction, or NULL */

    /* While names are collected, writers mark those that they use, by key. */
    bool *names_taken;
    size_t name_keys;
    _Atomic bool has_garbage, log_has_old_text;

    uint64_t max_bytes;
    _Atomic uint64_t database_bytes, set_aside_bytes;
    _Atomic int64_t file_bytes; /* originals, symbol files, and what uploads have claimed */
    _Atomic bool has_reserve;

    /* For decodes in flight, which may have looked in the symbol store before it changed. The
     * serial rises after each commit; `symbol_changes` maps a build-id to the first serial that
     * shows its latest change, and belongs to the writer. */
    _Atomic uint64_t symbol_serial;
    GHashTable *symbol_changes;

    pthread_mutex_t files_lock;
    GHashTable *held_files;    /* hash to a count */
    GHashTable *known_files;   /* a file's inode and times to its hash */
    GHashTable *claimed_files; /* the same keys, while a thread is reading the file */
    pthread_cond_t claim_ended;
    GHashTable *used_files;        /* hashes, until symbols.added shows the use */
    GHashTable *awaited_checksums; /* of missing originals */
    unsigned backups;              /* in progress; they put off the removal of these: */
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

#define store_log(...) g_log(STORE_LOG_DOMAIN, G_LOG_LEVEL_MESSAGE, __VA_ARGS__)

/* What a folder holds, other than folders. Empty for -1. */
GPtrArray *folder_names(int folder);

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

/* The connection of the transaction that this thread has begun. */
Db *store_writer(Store *store);

/* In bytes; 0 if the file is missing. */
uint64_t store_file_size(Store *store, const FileHash *hash);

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

/* For db_next_by_id: every file that the database names. */
#define NEXT_ORIGINAL                                                                              \
    "SELECT id, original_form, checksum FROM profiles WHERE has_original AND id > ?"               \
    " ORDER BY id LIMIT 1"
#define NEXT_FILE                                                                                  \
    "SELECT min(hash) AS id FROM (SELECT min(hash) AS hash FROM symbols WHERE hash > ?1"           \
    " UNION ALL SELECT min(hash) FROM lookups WHERE hash > ?1"                                     \
    " UNION ALL SELECT min(hash) FROM attachments WHERE hash > ?1)"

/* In a transaction: once it ends, those of the files in this query's `hash` column that nothing
 * wants any more are removed. It marks a deletion, which may use all of the disk's reserve. */
void store_may_orphan(Store *store, Sql hashes);
void store_may_orphan_files_of(Store *store, SqlValue profile);
void store_collect_files(Store *store, const json_t *rows);
FileHash file_hash_of(const json_t *row);

typedef enum {
    CHECK_ONCE, /* while the server runs and nothing touches the file */
    CHECK_AGAIN,
} FileCheck;

/* As store_open_file, but it is no use of the file. */
int store_open_checked(Store *store, const FileHash *hash, FileCheck check);

/* A use is noted in memory, and saved by the next transaction that adds or expires anything. */
void store_note_use(Store *store, const FileHash *hash);
void store_save_uses(Store *store);
void store_end_saving_uses(Store *store, bool committed);

/* As store_open_original, for the profile as `db` has it. */
bool original_open_in(Store *store, Db *db, const char *id, Original *original, GError **error);
bool original_fail_as_lost(const Original *original, GError **error);
bool store_has_original(Store *store, const char *id);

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

/* A condition on a row of `modules`. With a build-id it holds only while some file is missing: with
 * all of them there, nothing can be done about the last unnamed addresses. */
#define MODULE_LACKS_A_FILE                                                                        \
    "(unnamed_samples OR cut_samples OR symbols IS NULL) AND (build_id IS NULL OR EXISTS ("        \
    " SELECT 1 FROM lookups WHERE lookups.profile = modules.profile"                               \
    " AND lookups.build_id = modules.build_id AND hash IS NULL"                                    \
    " AND NOT EXISTS (SELECT 1 FROM symbols WHERE symbols.build_id = lookups.build_id"             \
    "  AND symbols.kind = lookups.kind AND is_stored(symbols.hash)"                                \
    "  AND (has_symbols OR symbols.kind != 'kallsyms'))))"
