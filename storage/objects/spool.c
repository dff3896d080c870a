#include "storage/objects/spool.h"

#include <fcntl.h>
#include <xxhash.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/objects/original_packing.h"
#include "storage/objects/original_reader.h"

enum {
    WRITE_BACK_STEP = 8 << 20,
    DISK_BLOCK = 4096,
    LARGEST_COMPRESSED_AT_ONCE = 256 << 10
};

struct Spool {
    StagedFile file;
    uint64_t size, written_back;
    XXH3_state_t *hasher;
    SpoolForm form;
    uint64_t packed_size;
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

/* The new file takes the spool's place and its claim, once it has been read back. */
static bool replace_by_packed(Spool *spool, const void *packed, size_t size) {
    StagedFile file = staged_file_new(spool->file.folder);
    ReadResult read = {0};
    if (staged_file_create(&file, 0600) && fd_write_all(file.fd, packed, size))
        read = original_read(file.fd, true, spool->size, NULL, NULL, NULL);
    if (!read.is_complete || read.checksum != spool_checksum(spool)) {
        staged_file_clear(&file);
        return false;
    }
    file.claimed = spool->file.claimed;
    spool->file.claimed = 0;
    staged_file_clear(&spool->file);
    spool->file = file;
    spool->packed_size = size;
    return true;
}

static SpoolForm compress(Spool *spool) {
    size_t size = spool->size, room = ZSTD_compressBound(size);
    g_autofree void *plain = g_malloc(size), *packed = g_malloc(room);
    if (pread(spool->file.fd, plain, size, 0) != (ssize_t)size)
        return SPOOL_UNTRIED;
    g_autoptr(ZSTD_CCtx) zstd = original_packer_new();
    size_t packed_size = ZSTD_compress2(zstd, packed, room, plain, size);
    if (ZSTD_isError(packed_size))
        return SPOOL_UNTRIED;
    if (!original_packing_pays(size, packed_size))
        return SPOOL_PLAIN;
    return replace_by_packed(spool, packed, packed_size) ? SPOOL_COMPRESSED : SPOOL_UNTRIED;
}

void spool_compress_if_small(Spool *spool) {
    if (spool->size <= LARGEST_COMPRESSED_AT_ONCE)
        spool->form = spool->size <= DISK_BLOCK ? SPOOL_PLAIN : compress(spool);
}

SpoolForm spool_form(const Spool *spool) {
    return spool->form;
}

uint64_t spool_stored_size(const Spool *spool) {
    return spool->form == SPOOL_COMPRESSED ? spool->packed_size : spool->size;
}

bool spool_sync(Spool *spool, GError **error) {
    return fsync(spool->file.fd) == 0 || fail_errno(error, "cannot store the upload");
}

bool spool_put(Spool *spool, ObjectStore *objects, const char *key, GError **error) {
    PutResult result = objects_put(objects, key, &spool->file, error);
    return result == PUT_EXISTED ? fail(error, ERROR_CONFLICT, "%s exists already", key)
                                 : result == PUT_STORED;
}
