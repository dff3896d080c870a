#include "storage/space.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/store_private.h"

#define RESERVE_NAME "reserve"

enum {
    LARGEST_RESERVE = 16 << 20,
    RESERVE_SHARE = 8 /* of a small disk, it takes one part in so many */
};

typedef struct {
    uint64_t free, reserve;
} Disk;

static Disk measure_disk(const Store *store) {
    struct statvfs disk;
    if (fstatvfs(store->folder, &disk) != 0 || !disk.f_blocks) /* it does not tell its size */
        return (Disk){UINT64_MAX, LARGEST_RESERVE};
    return (Disk){(uint64_t)disk.f_bavail * disk.f_frsize,
                  MIN((uint64_t)disk.f_blocks * disk.f_frsize / RESERVE_SHARE, LARGEST_RESERVE)};
}

void store_limit_disk(Store *store, uint64_t bytes) {
    store->max_bytes = bytes;
}

bool space_claim(Store *store, uint64_t bytes, GError **error) {
    uint64_t limit = store->max_bytes ? store->max_bytes : UINT64_MAX;
    int64_t files = store->file_bytes;
    uint64_t used = 0;
    do {
        used = (uint64_t)MAX(files, 0) + store->database_bytes;
        if (used >= limit || bytes > limit - used) {
            g_autofree char *held = g_format_size_full(used, G_FORMAT_SIZE_IEC_UNITS);
            g_autofree char *most = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
            return fail(error, ERROR_DISK_FULL,
                        "the upload would take the archive past %s (--max-disk): with uploads in "
                        "flight it holds %s. Delete profiles, or raise the limit",
                        most, held);
        }
    } while (!atomic_compare_exchange_weak(&store->file_bytes, &files,
                                           (int64_t)((uint64_t)files + bytes)));
    return true;
}

void space_count(Store *store, int64_t bytes) {
    store->file_bytes += bytes;
}

void space_unlink(Store *store, int folder, const char *name) {
    struct stat file;
    if (fstatat(folder, name, &file, 0) == 0 && unlinkat(folder, name, 0) == 0)
        space_count(store, -file.st_size);
}

bool space_is_short(const Store *store) {
    Disk disk = measure_disk(store);
    return disk.free < disk.reserve;
}

void space_release_reserve(Store *store) {
    store->has_reserve = false;
    unlinkat(store->folder, RESERVE_NAME, 0);
}

static int allocate_reserve(const Store *store) {
    g_auto(Fd) fd = openat(store->folder, RESERVE_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return fd < 0 ? errno : posix_fallocate(fd, 0, (off_t)measure_disk(store).reserve);
}

bool space_hold_reserve(Store *store, GError **error) {
    if (store->has_reserve)
        return true;
    int cause = allocate_reserve(store);
    store->has_reserve = !cause;
    if (!cause)
        return true;
    space_release_reserve(store);
    errno = cause;
    return fail_errno(error, "the archive cannot grow until profiles are deleted or room is made");
}

bool space_check_reserve(Store *store, GError **error) {
    if (store->has_reserve)
        return true;
    pthread_mutex_lock(&store->writer_lock);
    bool held = space_hold_reserve(store, error);
    pthread_mutex_unlock(&store->writer_lock);
    return held;
}
