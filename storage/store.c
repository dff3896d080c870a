#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/hash.h"
#include "storage/db/erasure.h"
#include "storage/db/migration.h"
#include "storage/db/space.h"
#include "storage/db/store_private.h"
#include "storage/upkeep/recovery.h"

enum {
    MAX_IDLE_READERS = 8,
    PRIVATE_FOLDER = 0700,
    PRIVATE_FILE = 0600
};

ProfileId store_random_id(void) {
    static const char alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";
    ProfileId id = {0};
    sqlite3_randomness(sizeof id.text - 1, id.text);
    for (size_t i = 0; i + 1 < sizeof id.text; i++)
        id.text[i] = alphabet[(uint8_t)id.text[i] % 32];
    return id;
}

static int open_subfolder(const Store *store, const char *name, GError **error) {
    int fd = -1;
    if (mkdirat(store->folder, name, PRIVATE_FOLDER) == 0 || errno == EEXIST)
        fd = openat(store->folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot open %s in the data folder", name);
    return fd;
}

static bool holds(const Store *store, const char *name) {
    return faccessat(store->folder, name, F_OK, 0) == 0;
}

static bool is_occupied(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    return listing && g_dir_read_name(listing);
}

static bool check_whole(const Store *store, const char *path, GError **error) {
    if (holds(store, BACKUP_BEGUN) && !holds(store, BACKUP_COMPLETE))
        return fail(error, ERROR_CONFLICT,
                    "%s is an unfinished backup; remove it and run `stackyard backup` again", path);
    struct stat database;
    if (stat(store->database_path, &database) == 0 && database.st_size)
        return true;
    /* A new database would know none of these files, which may even be another program's. */
    static const char *const swept[] = {"originals", "files", "incoming"};
    for (size_t i = 0; i < G_N_ELEMENTS(swept); i++)
        if (is_occupied(path, swept[i]))
            return fail(error, ERROR_CONFLICT,
                        "%s is missing, and a new archive would not keep what is in %s/%s; restore "
                        "the database, move those files away, or name another folder",
                        store->database_path, path, swept[i]);
    return true;
}

static bool open_folders(Store *store, const char *path, GError **error) {
    if (g_mkdir_with_parents(path, PRIVATE_FOLDER) != 0 ||
        (store->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail_errno(error, "cannot open the data folder %s", path);
    if (flock(store->folder, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? fail(error, ERROR_CONFLICT,
                                           "another stackyard is using the data folder %s", path)
                                    : fail_errno(error, "cannot lock the data folder %s", path);
    if (!check_whole(store, path, error))
        return false;
    return (store->originals = open_subfolder(store, "originals", error)) >= 0 &&
           (store->files = open_subfolder(store, "files", error)) >= 0 &&
           (store->incoming = open_subfolder(store, "incoming", error)) >= 0;
}

GPtrArray *folder_names(int folder) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    struct stat file;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_type == DT_REG ||
            (fstatat(fd, entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(file.st_mode)))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    if (listing)
        closedir(listing);
    return names;
}

static void is_stored(sqlite3_context *call, G_GNUC_UNUSED int count, sqlite3_value **arguments) {
    const Store *store = sqlite3_user_data(call);
    const char *hash = (const char *)sqlite3_value_text(arguments[0]);
    sqlite3_result_int(call, hash && faccessat(store->files, hash, F_OK, 0) == 0);
}

Db *store_connect(Store *store, bool writable) {
    Db *db = store->is_exclusive ? db_open_exclusive(store->database_path)
                                 : db_open(store->database_path, writable);
    sqlite3_create_function(db->connection, "is_stored", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, store,
                            is_stored, NULL, NULL);
    return db;
}

static bool connect_writer(Store *store, GError **error) {
    g_clear_pointer(&store->writer, db_close);
    store->writer = store_connect(store, true);
    return db_migrate(store->writer, error);
}

/* Even reading takes room, for the log's index, and a migration takes more. */
static bool connect_on_full_disk(Store *store, GError **error) {
    space_lend_reserve(store);
    if (connect_writer(store, NULL))
        return true;
    space_release_reserve(store);
    if (connect_writer(store, NULL))
        return true;
    store->is_exclusive = true;
    if (!connect_writer(store, error))
        return false;
    store_log("the disk is full; until the next start, no other program can read the database");
    return true;
}

static bool open_writer(Store *store, GError **error) {
    g_autoptr(GError) failure = NULL;
    if (!connect_writer(store, &failure) && failure->code == ERROR_DISK_FULL) {
        g_clear_error(&failure);
        connect_on_full_disk(store, &failure);
    }
    if (!failure)
        return true;
    if (failure->code != ERROR_DISK_FULL)
        return fail(error, failure->code, "cannot open %s: %s", store->database_path,
                    failure->message);
    g_clear_pointer(&store->writer, db_close); /* which frees its log */
    space_hold_reserve(store, NULL);
    return fail(error, ERROR_DISK_FULL,
                "the disk is too full to set up or migrate %s, which is as it was; free some room "
                "and start again",
                store->database_path);
}

static bool open_database(Store *store, GError **error) {
    /* SQLite would let every user read a file that it makes. Its log takes this mode too. */
    int made = openat(store->folder, DATABASE_NAME, O_RDONLY | O_CREAT | O_CLOEXEC, PRIVATE_FILE);
    if (made < 0)
        return fail_errno(error, "cannot open %s", store->database_path);
    close(made);
    if (!recovery_check_log(store, error) || !open_writer(store, error))
        return false;
    page_gaps_zero(&store->gaps, store->writer->connection);
    store->database_bytes = db_size(store->writer);
    db_empty_log(store->writer);
    space_hold_reserve(store, NULL); /* without it, the archive can still be read */
    if (!db_check(store->writer, error) || !recovery_sweep(store, error))
        return false;
    store_erase_old_text(store);
    return fsync(store->folder) == 0 || fail_errno(error, "cannot sync the data folder");
}

Store *store_open(const char *folder, GError **error) {
    g_autoptr(Store) store = g_new(Store, 1);
    *store = (Store){
        .database_path = g_build_filename(folder, DATABASE_NAME, NULL),
        .has_garbage = true,
        .spared_originals = g_ptr_array_new_with_free_func(g_free),
        .spared_files = json_array(),
        .folder = -1,
        .originals = -1,
        .files = -1,
        .incoming = -1,
        .symbol_changes = g_hash_table_new_full(hash_string, g_str_equal, g_free, g_free),
        .files_lock = PTHREAD_MUTEX_INITIALIZER,
        .held_files = g_hash_table_new_full(hash_string, g_str_equal, g_free, g_free),
        .known_files = g_hash_table_new_full(hash_string, g_str_equal, g_free, g_free),
        .claimed_files = g_hash_table_new(hash_string, g_str_equal),
        .used_files = g_hash_table_new_full(hash_string, g_str_equal, g_free, NULL),
        .awaited_checksums = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .claim_ended = PTHREAD_COND_INITIALIZER,
        .writer_lock = PTHREAD_MUTEX_INITIALIZER,
        .holds_lock = PTHREAD_MUTEX_INITIALIZER,
        .refresh_holds = g_hash_table_new_full(hash_string, g_str_equal, g_free, g_free),
        .readers_lock = PTHREAD_MUTEX_INITIALIZER,
        .idle_readers = g_ptr_array_new_with_free_func((GDestroyNotify)db_close),
    };
    bool opened = open_folders(store, folder, error) && open_database(store, error);
    return opened ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store) {
    g_ptr_array_unref(store->idle_readers);
    g_clear_pointer(&store->writer, db_close); /* last, so that it folds the log into the file */
    g_hash_table_unref(store->symbol_changes);
    g_hash_table_unref(store->held_files);
    g_hash_table_unref(store->known_files);
    g_hash_table_unref(store->claimed_files);
    g_hash_table_unref(store->used_files);
    g_hash_table_unref(store->awaited_checksums);
    g_hash_table_unref(store->refresh_holds);
    g_ptr_array_unref(store->spared_originals);
    json_decref(store->spared_files);
    fd_clear(&store->files);
    fd_clear(&store->incoming);
    fd_clear(&store->originals);
    fd_clear(&store->folder);
    g_free(store->database_path);
    g_free(store);
}

int store_scratch_file(Store *store, GError **error) {
    if (!space_check_reserve(store, error))
        return -1;
    ProfileId name = store_random_id();
    int fd =
        openat(store->incoming, name.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_FILE);
    if (fd < 0)
        error_set_errno(error, "cannot create a scratch file");
    else
        unlinkat(store->incoming, name.text, 0);
    return fd;
}

Db *store_borrow_reader(Store *store) {
    pthread_mutex_lock(&store->readers_lock);
    GPtrArray *idle = store->idle_readers;
    Db *reader = idle->len ? g_ptr_array_steal_index(idle, idle->len - 1) : NULL;
    pthread_mutex_unlock(&store->readers_lock);
    if (!reader)
        reader = store_connect(store, false);
    db_run(reader, SQL("BEGIN"));
    return reader;
}

void store_return_reader(Store *store, Db *reader) {
    db_run(reader, SQL("ROLLBACK"));
    pthread_mutex_lock(&store->readers_lock);
    if (!reader->error && store->idle_readers->len < MAX_IDLE_READERS)
        g_ptr_array_add(store->idle_readers, g_steal_pointer(&reader));
    pthread_mutex_unlock(&store->readers_lock);
    g_clear_pointer(&reader, db_close);
}

json_t *store_read_rows(Store *store, Sql sql, GError **error) {
    Db *db = store_borrow_reader(store);
    g_autoptr(json_t) rows = db_rows(db, sql);
    bool sound = db_check(db, error);
    store_return_reader(store, db);
    return sound ? g_steal_pointer(&rows) : NULL;
}

Db *store_writer(Store *store) {
    return store->writer;
}

uint64_t store_file_size(Store *store, const FileHash *hash) {
    struct stat file = {0};
    fstatat(store->files, hash->hex, &file, 0);
    return (uint64_t)file.st_size;
}

char *store_path_of(const Store *store, const char *name) {
    g_autofree char *folder = g_path_get_dirname(store->database_path);
    return g_build_filename(folder, name, NULL);
}

bool store_measure_disk(Store *store, DiskUsage *usage, GError **error) {
    struct statvfs disk;
    if (fstatvfs(store->folder, &disk) != 0)
        return fail_errno(error, "cannot ask the data folder's file system");
    *usage = (DiskUsage){store->database_bytes, (uint64_t)store->file_bytes,
                         (uint64_t)disk.f_bavail * disk.f_frsize};
    return true;
}
