#include "storage/disk/syncs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"

static _Atomic int first_failure;

void syncs_note_failure(int cause) {
    atomic_compare_exchange_strong(&first_failure, &(int){0}, cause);
}

bool syncs_check(GError **error) {
    int cause = first_failure;
    return !cause || fail(error, ERROR_BUSY,
                          "the data folder's disk failed to sync (%s), so the server stops; check "
                          "the disk, and start it again",
                          g_strerror(cause));
}

bool sync_folder(int folder, GError **error) {
    if (fsync(folder) != 0)
        syncs_note_failure(errno);
    return syncs_check(error);
}

bool sync_shared_folder(SharedFolder *folder, GError **error) {
    uint64_t earlier = folder->syncs_begun; /* these may have missed the caller's change */
    pthread_mutex_lock(&folder->lock);
    if (folder->syncs_begun == earlier) {
        folder->syncs_begun++;
        sync_folder(folder->fd, NULL);
    }
    pthread_mutex_unlock(&folder->lock);
    return syncs_check(error);
}

bool sync_path_to(int folder, GError **error) {
    g_auto(Fd) parent = openat(folder, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat own, above;
    if (parent < 0 || fstat(folder, &own) != 0 || fstat(parent, &above) != 0 ||
        above.st_dev != own.st_dev || above.st_ino == own.st_ino)
        return true;
    return sync_folder(parent, error) && sync_path_to(parent, error);
}
