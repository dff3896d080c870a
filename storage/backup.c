#include "storage/backup.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/space.h"
#include "storage/store_private.h"

enum {
    COPY_SIZE = 256 << 10
};

struct Backup {
    Store *store;
    char *database_path; /* of the copy */
};

typedef struct archive Tar;
typedef struct archive_entry TarEntry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tar, archive_write_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TarEntry, archive_entry_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

/* Each gives the file that follows the position `?`, so that no list of them all is held. */
static const char next_original[] =
    "SELECT id AS position, 'originals/' || " ORIGINAL_FILE_NAME " AS path FROM profiles"
    " WHERE has_original AND id > ? ORDER BY id LIMIT 1";
static const char next_file[] = "SELECT min(hash) AS position, 'files/' || min(hash) AS path FROM ("
                                " SELECT min(hash) AS hash FROM symbols WHERE hash > ?1"
                                " UNION ALL SELECT min(hash) FROM lookups WHERE hash > ?1"
                                " UNION ALL SELECT min(hash) FROM attachments WHERE hash > ?1)";

/* A token that is revoked after the backup must not work again when that is restored. */
static bool withdraw_access(const Backup *backup, GError **error) {
    g_autoptr(Db) db = db_open(backup->database_path, true);
    db_script(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
                  "UPDATE tokens SET confirmed = 0; DELETE FROM sessions");
    return db_check(db, error);
}

Backup *backup_begin(Store *store, GError **error) {
    pthread_mutex_lock(&store->files_lock);
    store->backups++;
    pthread_mutex_unlock(&store->files_lock);

    ProfileId name = store_random_id();
    g_autofree char *folder = g_path_get_dirname(store->database_path);
    Backup *backup = g_new(Backup, 1);
    *backup = (Backup){store, g_build_filename(folder, "incoming", name.text, NULL)};
    g_autoptr(Db) db = db_open(store->database_path, false);
    if (space_check_reserve(store, &db->error))
        db_run(db, SQL("VACUUM INTO ?", sql_text(backup->database_path)));
    if (db_check(db, error) && withdraw_access(backup, error))
        return backup;
    g_prefix_error(error, "cannot copy the database for a backup: ");
    backup_free(backup);
    return NULL;
}

void backup_free(Backup *backup) {
    Store *store = backup->store;
    unlink(backup->database_path);
    g_free(backup->database_path);
    g_free(backup);

    g_autoptr(GPtrArray) originals = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(json_t) files = json_array();
    pthread_mutex_lock(&store->files_lock);
    if (--store->backups == 0) {
        GPtrArray *none = originals;
        originals = store->spared_originals;
        store->spared_originals = none;
        json_array_extend(files, store->spared_files);
        json_array_clear(store->spared_files);
    }
    pthread_mutex_unlock(&store->files_lock);
    for (unsigned i = 0; i < originals->len; i++)
        space_unlink(store, store->originals, originals->pdata[i]);
    store_collect_files(store, files);
}

static bool fail_to_send(GError **error) {
    return fail(error, ERROR_BUSY, "the client stopped reading");
}

static bool add_header(Tar *tar, const char *path, off_t size, GError **error) {
    g_autoptr(TarEntry) entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | 0600);
    archive_entry_set_size(entry, size);
    archive_entry_set_mtime(entry, time(NULL), 0);
    return archive_write_header(tar, entry) == ARCHIVE_OK || fail_to_send(error);
}

static bool add_file(Tar *tar, const char *path, int folder, const char *source, GError **error) {
    g_auto(Fd) fd = openat(folder, source, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0)
        return fail_errno(error, "cannot read %s", path);
    if (!add_header(tar, path, file.st_size, error))
        return false;
    g_autofree void *buffer = g_malloc(COPY_SIZE);
    for (off_t left = file.st_size; left > 0;) {
        ssize_t got = read(fd, buffer, COPY_SIZE);
        if (got <= 0)
            return fail_errno(error, "cannot read %s", path);
        if (archive_write_data(tar, buffer, (size_t)got) != got)
            return fail_to_send(error);
        left -= got;
    }
    return true;
}

static bool add_files(const Backup *backup, Tar *tar, const char *next, GError **error) {
    g_autoptr(Db) db = db_open(backup->database_path, false);
    g_autoptr(json_t) row = NULL;
    for (;;) {
        json_t *following = db_row(db, SQL(next, sql_text(row_text(row, "position"))));
        json_decref(row);
        row = following;
        const char *path = row_text(row, "path");
        if (!*path)
            return db_check(db, error);
        if (!add_file(tar, path, backup->store->folder, path, error))
            return false;
    }
}

bool backup_write(const Backup *backup, FILE *out, GError **error) {
    g_autoptr(Tar) tar = archive_write_new();
    archive_write_set_format_gnutar(tar);
    if (archive_write_open_FILE(tar, out) != ARCHIVE_OK)
        return fail_to_send(error);
    return add_header(tar, BACKUP_BEGUN, 0, error) &&
           add_file(tar, DATABASE_NAME, AT_FDCWD, backup->database_path, error) &&
           add_files(backup, tar, next_original, error) &&
           add_files(backup, tar, next_file, error) && add_header(tar, BACKUP_COMPLETE, 0, error) &&
           (archive_write_close(tar) == ARCHIVE_OK || fail_to_send(error));
}
