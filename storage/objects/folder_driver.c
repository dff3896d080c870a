#include "storage/objects/folder_driver.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/disk/listing.h"
#include "storage/disk/set_aside.h"
#include "storage/disk/syncs.h"
#include "storage/objects/keys.h"

typedef struct {
    ObjectStore base;
    DataFolder *folder;
    SharedFolder originals, files, series;

    /* Makes looking at a name and renaming it one step. */
    pthread_mutex_t rename_lock;
} FolderStore;

typedef struct {
    SharedFolder *folder;
    const char *name;
} Path;

static Path path_of(FolderStore *self, const char *key) {
    if (g_str_has_prefix(key, FILES_PREFIX))
        return (Path){&self->files, key + strlen(FILES_PREFIX)};
    if (g_str_has_prefix(key, SERIES_PREFIX))
        return (Path){&self->series, key + strlen(SERIES_PREFIX)};
    g_assert(g_str_has_prefix(key, ORIGINALS_PREFIX));
    return (Path){&self->originals, key + strlen(ORIGINALS_PREFIX)};
}

/* -1 with errno. */
static off_t size_at(Path path) {
    struct stat file;
    return fstatat(path.folder->fd, path.name, &file, 0) == 0 ? file.st_size : -1;
}

static void count(const FolderStore *self, Path path) {
    off_t size = size_at(path);
    space_count(self->folder->space, MAX(size, 0));
}

static bool fail_to_read(const char *key, GError **error) {
    if (errno == EMFILE || errno == ENFILE)
        return fail(error, ERROR_BUSY, "cannot read %s: %s", key, g_strerror(errno));
    return errno == ENOENT ? fail(error, ERROR_NOT_FOUND, "%s is missing", key)
                           : fail_errno(error, "cannot read %s", key);
}

/* False with errno, if the file is still there. */
static bool unlink_counted(const FolderStore *self, Path path) {
    off_t size = size_at(path);
    if (unlinkat(path.folder->fd, path.name, 0) != 0)
        return errno == ENOENT;
    space_count(self->folder->space, -MAX(size, 0));
    return true;
}

static bool unlink_damaged_copy(const FolderStore *self, Path path) {
    g_autofree char *damaged = g_strconcat(path.name, DAMAGED_SUFFIX, NULL);
    return unlink_counted(self, (Path){path.folder, damaged});
}

/* The bytes that the staged file had claimed now count as the object's. */
static bool move_in(const FolderStore *self, StagedFile *file, Path path) {
    struct stat status;
    if (fstat(file->fd, &status) != 0 ||
        renameat(self->folder->incoming, file->name.text, path.folder->fd, path.name) != 0)
        return false;
    uint64_t covered = MIN(file->claimed, (uint64_t)status.st_size);
    file->claimed -= covered;
    space_count(self->folder->space, status.st_size - (int64_t)covered);
    unlink_damaged_copy(self, path);
    return true;
}

static PutResult put(ObjectStore *store, const char *key, StagedFile *file, GError **error) {
    FolderStore *self = (FolderStore *)store;
    Path path = path_of(self, key);
    PutResult result = size_at(path) >= 0 ? PUT_EXISTED : PUT_FAILED;
    if (result == PUT_FAILED && fsync(file->fd) == 0) {
        pthread_mutex_lock(&self->rename_lock);
        if (size_at(path) >= 0)
            result = PUT_EXISTED;
        else if (move_in(self, file, path))
            result = PUT_STORED;
        pthread_mutex_unlock(&self->rename_lock);
    }
    if (result == PUT_FAILED) {
        error_set_errno(error, "cannot store %s", key);
        return PUT_FAILED;
    }
    /* Even if it existed: the thread that stored it may not have synced the folder yet. */
    return sync_shared_folder(path.folder, error) ? result : PUT_FAILED;
}

static bool copy(ObjectStore *store, const char *from, const char *to, GError **error) {
    FolderStore *self = (FolderStore *)store;
    Path source = path_of(self, from), target = path_of(self, to);
    if (linkat(source.folder->fd, source.name, target.folder->fd, target.name, 0) != 0)
        return fail_errno(error, "cannot link %s", to);
    count(self, target);
    if (!sync_shared_folder(target.folder, error))
        return false;
    unlink_damaged_copy(self, target);
    return true;
}

static int open_object(ObjectStore *store, const char *key, GError **error) {
    Path path = path_of((FolderStore *)store, key);
    int fd = openat(path.folder->fd, path.name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail_to_read(key, error);
    return fd;
}

static bool measure(ObjectStore *store, const char *key, uint64_t *size, GError **error) {
    off_t found = size_at(path_of((FolderStore *)store, key));
    *size = (uint64_t)MAX(found, 0);
    return found >= 0 || fail_to_read(key, error);
}

static bool list(ObjectStore *store, const char *prefix, ObjectVisitor *visit, void *context,
                 GError **error) {
    g_autoptr(GPtrArray) names = folder_names(path_of((FolderStore *)store, prefix).folder->fd);
    for (unsigned i = 0; i < names->len; i++) {
        g_autofree char *key = g_strconcat(prefix, names->pdata[i], NULL);
        if (!visit(context, key, error))
            return false;
    }
    return true;
}

static bool remove_object(ObjectStore *store, const char *key, GError **error) {
    FolderStore *self = (FolderStore *)store;
    Path path = path_of(self, key);
    if (!syncs_check(error))
        return false;
    return (unlink_counted(self, path) && unlink_damaged_copy(self, path)) ||
           fail_errno(error, "cannot remove %s", key);
}

static bool flush(ObjectStore *store, GError **error) {
    FolderStore *self = (FolderStore *)store;
    return sync_shared_folder(&self->originals, error) && sync_shared_folder(&self->files, error) &&
           sync_shared_folder(&self->series, error);
}

static bool mark_damaged(ObjectStore *store, const char *key, int fd) {
    FolderStore *self = (FolderStore *)store;
    Path path = path_of(self, key);
    g_autofree char *damaged = g_strconcat(path.name, DAMAGED_SUFFIX, NULL);
    struct stat opened, named;
    pthread_mutex_lock(&self->rename_lock);
    bool is_same = fstat(fd, &opened) == 0 && fstatat(path.folder->fd, path.name, &named, 0) == 0 &&
                   opened.st_ino == named.st_ino;
    if (is_same) {
        unlink_damaged_copy(self, path);
        renameat(path.folder->fd, path.name, path.folder->fd, damaged);
    }
    pthread_mutex_unlock(&self->rename_lock);
    return is_same;
}

static bool move_aside(ObjectStore *store, const char *key, GError **error) {
    FolderStore *self = (FolderStore *)store;
    Path path = path_of(self, key);
    off_t size = size_at(path);
    if (!set_aside(self->folder->root, path.folder->fd, path.name))
        return fail_errno(error, "cannot move it to " SET_ASIDE_NAME "/");
    space_count(self->folder->space, -MAX(size, 0));
    return true;
}

static bool take_back(ObjectStore *store, const char *key) {
    FolderStore *self = (FolderStore *)store;
    Path path = path_of(self, key);
    if (!set_aside_take_back(self->folder->root, path.folder->fd, path.name))
        return false;
    count(self, path);
    return true;
}

static void close_store(ObjectStore *store) {
    FolderStore *self = (FolderStore *)store;
    fd_clear(&self->originals.fd);
    fd_clear(&self->files.fd);
    fd_clear(&self->series.fd);
    g_free(self);
}

static const ObjectDriver driver = {
    .put = put,
    .copy = copy,
    .open = open_object,
    .size = measure,
    .list = list,
    .remove = remove_object,
    .flush = flush,
    .mark_damaged = mark_damaged,
    .set_aside = move_aside,
    .take_back = take_back,
    .close = close_store,
};

static bool open_and_count(const FolderStore *self, SharedFolder *folder, const char *name,
                           GError **error) {
    folder->fd = data_folder_subfolder(self->folder, name, error);
    g_autoptr(GPtrArray) names = folder_names(folder->fd);
    for (unsigned i = 0; i < names->len; i++)
        count(self, (Path){folder, names->pdata[i]});
    return folder->fd >= 0;
}

ObjectStore *folder_driver_open(DataFolder *folder, GError **error) {
    FolderStore *self = g_new(FolderStore, 1);
    *self = (FolderStore){{&driver},         folder,
                          SHARED_FOLDER(-1), SHARED_FOLDER(-1),
                          SHARED_FOLDER(-1), PTHREAD_MUTEX_INITIALIZER};
    if (open_and_count(self, &self->originals, "originals", error) &&
        open_and_count(self, &self->files, "files", error) &&
        open_and_count(self, &self->series, "series", error))
        return &self->base;
    close_store(&self->base);
    return NULL;
}
