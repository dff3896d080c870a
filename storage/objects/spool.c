#include "storage/objects/spool.h"

#include <fcntl.h>
#include <xxhash.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"

enum {
    WRITE_BACK_STEP = 8 << 20
};

struct Spool {
    StagedFile file;
    uint64_t size, written_back;
    XXH3_state_t *hasher;
};

Spool *spool_new(DataFolder *folder, uint64_t expected, GError **error) {
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){staged_file_new(folder), .hasher = XXH3_createState()};
    XXH3_64bits_reset(spool->hasher);
    if (space_require_reserve(folder->space, error) &&
        staged_file_claim(&spool->file, expected, error) &&
        (staged_file_create(&spool->file, 0600) || fail_errno(error, "cannot store the upload")))
        return spool;
    spool_free(spool);
    return NULL;
}

void spool_free(Spool *spool) {
    staged_file_clear(&spool->file);
    XXH3_freeState(spool->hasher);
    g_free(spool);
}

/* Both calls are only hints: a real failure shows in the next write or in the final sync. */
static void write_back_step(Spool *spool) {
    /* Keeps the disk busy meanwhile, so that the final sync has little left to do. */
    sync_file_range(spool->file.fd, (off_t)spool->written_back, WRITE_BACK_STEP,
                    SYNC_FILE_RANGE_WRITE);
    spool->written_back += WRITE_BACK_STEP;
    /* Writing into allocated blocks is cheaper. Only one step, so a stalled client holds little. */
    if (spool->file.claimed - spool->written_back >= WRITE_BACK_STEP)
        fallocate(spool->file.fd, FALLOC_FL_KEEP_SIZE, (off_t)spool->written_back, WRITE_BACK_STEP);
}

bool spool_append(Spool *spool, const void *data, size_t size, GError **error) {
    uint64_t end = spool->size + size;
    if (!space_require_reserve(spool->file.folder->space, error) ||
        (end > spool->file.claimed && !staged_file_claim(&spool->file, end, error)))
        return false;
    if (!fd_write_all(spool->file.fd, data, size))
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
    int fd = openat(spool->file.folder->incoming, spool->file.name.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot read the upload back");
    return fd;
}

bool spool_sync(Spool *spool, GError **error) {
    return fsync(spool->file.fd) == 0 || fail_errno(error, "cannot store the upload");
}

bool spool_put(Spool *spool, ObjectStore *objects, const char *key, GError **error) {
    PutResult result = objects_put(objects, key, &spool->file, error);
    return result == PUT_EXISTED ? fail(error, ERROR_CONFLICT, "%s exists already", key)
                                 : result == PUT_STORED;
}
