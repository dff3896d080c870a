#include "storage/objects/spool.h"

#include <fcntl.h>
#include <stdio.h>
#include <xxhash.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/catalog/repair.h"
#include "storage/db/space.h"
#include "storage/db/store_private.h"

enum {
    WRITE_BACK_STEP = 8 << 20
};

struct Spool {
    Store *store;
    ProfileId name;
    int fd;
    uint64_t size, written_back;
    uint64_t claimed;
    XXH3_state_t *hasher;
};

Spool *spool_create(Store *store, uint64_t expected, GError **error) {
    if (!space_check_reserve(store, error) || !space_claim(store, expected, error))
        return NULL;
    Spool spool = {.store = store, .name = store_random_id(), .claimed = expected};
    spool.fd =
        openat(store->incoming, spool.name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (spool.fd >= 0) {
        spool.hasher = XXH3_createState();
        XXH3_64bits_reset(spool.hasher);
        return g_memdup2(&spool, sizeof spool);
    }
    error_set_errno(error, "cannot store the upload");
    space_count(store, -(int64_t)expected);
    return NULL;
}

void spool_free(Spool *spool) {
    unlinkat(spool->store->incoming, spool->name.text, 0);
    space_count(spool->store, -(int64_t)spool->claimed);
    close(spool->fd);
    XXH3_freeState(spool->hasher);
    g_free(spool);
}

/* Both calls are mere hints: a real failure shows in the next write or in the final sync. */
static void write_back_step(Spool *spool) {
    /* Keeps the disk busy meanwhile, so that the final sync has little left to do. */
    sync_file_range(spool->fd, (off_t)spool->written_back, WRITE_BACK_STEP, SYNC_FILE_RANGE_WRITE);
    spool->written_back += WRITE_BACK_STEP;
    /* Writing into allocated blocks is cheaper. Only one step, so a stalled client holds little. */
    if (spool->claimed - spool->written_back >= WRITE_BACK_STEP)
        fallocate(spool->fd, FALLOC_FL_KEEP_SIZE, (off_t)spool->written_back, WRITE_BACK_STEP);
}

bool spool_append(Spool *spool, const void *data, size_t size, GError **error) {
    uint64_t claim = MAX(spool->claimed, spool->size + size);
    if (!space_check_reserve(spool->store, error) ||
        (claim > spool->claimed && !space_claim(spool->store, claim - spool->claimed, error)))
        return false;
    spool->claimed = claim;
    if (!fd_write_all(spool->fd, data, size))
        return fail_errno(error, "cannot store the upload");
    XXH3_64bits_update(spool->hasher, data, size);
    spool->size += size;
    while (spool->size - spool->written_back >= WRITE_BACK_STEP)
        write_back_step(spool);
    return true;
}

uint64_t spool_size(const Spool *spool) {
    return spool->size;
}

uint64_t spool_checksum(const Spool *spool) {
    return XXH3_64bits_digest(spool->hasher);
}

int spool_open_reader(const Spool *spool, GError **error) {
    int fd = openat(spool->store->incoming, spool->name.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot read the upload back");
    return fd;
}

bool spool_sync(Spool *spool, GError **error) {
    return fsync(spool->fd) == 0 || fail_errno(error, "cannot store the upload");
}

bool spool_keep(Spool *spool, const ProfileId *id, GError **error) {
    Store *store = spool->store;
    if (!spool_sync(spool, error))
        return false;
    if (renameat(store->incoming, spool->name.text, store->originals, id->text) != 0)
        return fail_errno(error, "cannot keep the original");
    spool->claimed -= spool->size; /* those bytes now count as the original */
    if (fsync(store->originals) != 0)
        return fail_errno(error, "cannot keep the original");
    store_repair_originals(store, id, spool->size, spool_checksum(spool));
    return true;
}
