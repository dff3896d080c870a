#include "storage/db/space.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/db/store_private.h"
#include "storage/objects/set_aside.h"

#define RESERVE_NAME "reserve"

enum {
    LARGEST_RESERVE = 16 << 20,
    LARGEST_LOAN = 1 << 20,
    DISK_BLOCK = 4096,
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

static bool claim(Store *store, uint64_t bytes, GError **error) {
    uint64_t limit = store->max_bytes ? store->max_bytes : UINT64_MAX;
    int64_t files = store->file_bytes;
    uint64_t used = 0, aside = store->set_aside_bytes;
    do {
        used = (uint64_t)MAX(files, 0) + store->database_bytes + aside;
        if (used >= limit || bytes > limit - used) {
            g_autofree char *held = g_format_size_full(used, G_FORMAT_SIZE_IEC_UNITS);
            g_autofree char *most = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
            return fail(error, ERROR_DISK_FULL,
                        "the upload would take the archive past %s (--max-disk): with uploads in "
                        "flight it holds %s. Delete profiles%s, or raise the limit",
                        most, held, aside ? " or what is in " SET_ASIDE_NAME "/" : "");
        }
    } while (!atomic_compare_exchange_weak(&store->file_bytes, &files,
                                           (int64_t)((uint64_t)files + bytes)));
    return true;
}

bool space_claim(Store *store, uint64_t bytes, GError **error) {
    if (claim(store, bytes, NULL))
        return true;
    set_aside_measure(store);
    return claim(store, bytes, error);
}

void space_count(Store *store, int64_t bytes) {
    store->file_bytes += bytes;
}

void space_unlink(Store *store, int folder, const char *name) {
    struct stat file;
    if (fstatat(folder, name, &file, 0) == 0 && unlinkat(folder, name, 0) == 0)
        space_count(store, -file.st_size);
}

bool space_has_room(const Store *store, uint64_t bytes) {
    Disk disk = measure_disk(store);
    return disk.free >= disk.reserve && disk.free - disk.reserve >= bytes;
}

static off_t reserve_held(const Store *store) {
    struct stat file;
    return fstatat(store->folder, RESERVE_NAME, &file, 0) == 0 ? file.st_size : 0;
}

bool space_reserve_is_low(const Store *store) {
    return (uint64_t)reserve_held(store) < measure_disk(store).reserve / 2;
}

static bool cut_reserve(Store *store, off_t size) {
    store->has_reserve = false;
    g_auto(Fd) fd = openat(store->folder, RESERVE_NAME, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && ftruncate(fd, size) == 0;
}

void space_lend_reserve(Store *store) {
    off_t held = reserve_held(store);
    cut_reserve(store, held - MIN(held / 2, LARGEST_LOAN));
}

void space_release_reserve(Store *store) {
    cut_reserve(store, 0);
}

/* Gives the errno that kept it from being whole, or 0. */
static int allocate_reserve(const Store *store) {
    g_auto(Fd) fd = openat(store->folder, RESERVE_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    off_t wanted = (off_t)measure_disk(store).reserve;
    int cause = fd < 0 ? errno : posix_fallocate(fd, 0, wanted);
    off_t held = reserve_held(store);
    for (off_t step = wanted / 2; cause && fd >= 0 && step >= DISK_BLOCK; step /= 2)
        if (held + step < wanted && posix_fallocate(fd, held, step) == 0)
            held += step;
    return cause;
}

bool space_hold_reserve(Store *store, GError **error) {
    if (store->has_reserve)
        return true;
    errno = allocate_reserve(store);
    store->has_reserve = !errno;
    return store->has_reserve ||
           fail_errno(error, "the archive cannot grow until profiles are deleted or room is made");
}

bool space_check_reserve(Store *store, GError **error) {
    if (store->has_reserve)
        return true;
    pthread_mutex_lock(&store->writer_lock);
    bool held = space_hold_reserve(store, error);
    pthread_mutex_unlock(&store->writer_lock);
    return held;
}
