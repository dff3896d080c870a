#include "storage/upkeep/backup_copy.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/upkeep/backup_format.h"

enum {
    COPY_SIZE = 256 << 10
};

struct BackupCopy {
    char *path;
    int folder;
    bool made_folder, marked, received;
    uint64_t size;
};

typedef struct archive Tar;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tar, archive_read_free)

static int create(const BackupCopy *copy, const char *path) {
    return openat(copy->folder, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static bool mark(const BackupCopy *copy, const char *marker, GError **error) {
    g_auto(Fd) fd = create(copy, marker);
    return (fd >= 0 && fsync(copy->folder) == 0) ||
           fail_errno(error, "cannot write in %s", copy->path);
}

static bool take_folder(BackupCopy *copy, GError **error) {
    const char *path = copy->path;
    copy->made_folder = !g_file_test(path, G_FILE_TEST_EXISTS);
    if (g_mkdir_with_parents(path, 0700) != 0 ||
        (copy->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail_errno(error, "cannot open the folder %s", path);
    if (flock(copy->folder, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK
                   ? fail(error, ERROR_CONFLICT, "another stackyard is using the folder %s", path)
                   : fail_errno(error, "cannot lock the folder %s", path);
    g_autoptr(GDir) listing = g_dir_open(path, 0, error);
    if (!listing)
        return false;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (!g_str_equal(name, "lost+found"))
            return fail(error, ERROR_CONFLICT,
                        "%s is not empty, and a backup overwrites nothing; name a new folder",
                        path);
    return copy->marked = mark(copy, BACKUP_BEGUN, error);
}

BackupCopy *backup_copy_begin(const char *folder, GError **error) {
    g_autoptr(BackupCopy) copy = g_new(BackupCopy, 1);
    *copy = (BackupCopy){.path = g_strdup(folder), .folder = -1};
    return take_folder(copy, error) ? g_steal_pointer(&copy) : NULL;
}

void backup_copy_free(BackupCopy *copy) {
    if (copy->marked && !copy->received) {
        unlinkat(copy->folder, BACKUP_BEGUN, 0);
        if (copy->made_folder)
            rmdir(copy->path);
    }
    fd_clear(&copy->folder);
    g_free(copy->path);
    g_free(copy);
}

uint64_t backup_copy_size(const BackupCopy *copy) {
    return copy->size;
}

char *backup_copy_damage_path(const BackupCopy *copy) {
    return faccessat(copy->folder, BACKUP_DAMAGE, F_OK, 0) == 0
               ? g_build_filename(copy->path, BACKUP_DAMAGE, NULL)
               : NULL;
}

static bool fail_as_cut(const BackupCopy *copy, GError **error) {
    return fail(
        error, ERROR_BUSY,
        "the backup broke off, so the copy in %s is unfinished; the server's log may say why",
        copy->path);
}

static bool take_file(BackupCopy *copy, Tar *tar, struct archive_entry *entry, GError **error) {
    const char *path = archive_entry_pathname(entry);
    if (!path || !g_regex_match_simple(BACKUP_PATH, path, G_REGEX_RAW, 0) ||
        archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry)) {
        g_autofree char *shown = g_strescape(path ? path : "", NULL);
        return fail(error, ERROR_MALFORMED,
                    "the server sent \"%s\", which is not a file of a data folder; if the server "
                    "is a newer release, use its stackyard",
                    shown);
    }
    g_auto(Fd) fd = create(copy, path);
    if (fd < 0)
        return fail_errno(error, "cannot create %s in %s", path, copy->path);
    /* By blocks, because archive_read_data would fill a sparse file's holes, however large. */
    const void *block = NULL;
    size_t size = 0;
    la_int64_t offset = 0, written = 0;
    while (archive_read_data_block(tar, &block, &size, &offset) == ARCHIVE_OK &&
           offset == written) {
        if (!fd_write_all(fd, block, size))
            return fail_errno(error, "cannot write %s in %s", path, copy->path);
        written += (la_int64_t)size;
    }
    copy->size += (uint64_t)written;
    return written == archive_entry_size(entry) || fail_as_cut(copy, error);
}

static bool finish(const BackupCopy *copy, GError **error) {
    if (faccessat(copy->folder, DATABASE_NAME, F_OK, 0) != 0)
        return fail(error, ERROR_MALFORMED, "the server sent no database");
    if (syncfs(copy->folder) != 0)
        return fail_errno(error, "cannot write %s to disk", copy->path);
    return mark(copy, BACKUP_COMPLETE, error);
}

/* False at the end, and on failure. */
static bool next_entry(Tar *tar, struct archive_entry **entry) {
    return archive_read_next_header(tar, entry) == ARCHIVE_OK;
}

static bool is_named(struct archive_entry *entry, const char *name) {
    return g_strcmp0(archive_entry_pathname(entry), name) == 0;
}

bool backup_copy_fill(BackupCopy *copy, int fd, GError **error) {
    g_autoptr(Tar) tar = archive_read_new();
    struct archive_entry *entry = NULL;
    archive_read_support_format_tar(tar);
    if (archive_read_open_fd(tar, fd, COPY_SIZE) != ARCHIVE_OK || !next_entry(tar, &entry) ||
        !is_named(entry, BACKUP_BEGUN))
        return fail(error, ERROR_UNKNOWN_FORMAT,
                    "the reply is not a backup; check the address and any proxy in front of it");
    copy->received = true;
    if (mkdirat(copy->folder, "originals", 0700) != 0 ||
        mkdirat(copy->folder, "files", 0700) != 0 || mkdirat(copy->folder, "series", 0700) != 0)
        return fail_errno(error, "cannot write in %s", copy->path);
    while (next_entry(tar, &entry)) {
        if (is_named(entry, BACKUP_COMPLETE))
            return finish(copy, error);
        if (!take_file(copy, tar, entry, error))
            return false;
    }
    return fail_as_cut(copy, error);
}
