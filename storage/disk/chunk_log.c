#include "storage/disk/chunk_log.h"

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/vec.h"

enum {
    LARGEST_IN_MEMORY = 64 << 10
};

struct ChunkLog {
    DataFolder *folder;
    GBytes *first;        /* if it is small, so that a small upload creates no file */
    int fd;               /* -1 until there is a chunk for it */
    Vec(uint64_t) bounds; /* where each chunk starts in the file, and where the last one ends */
};

ChunkLog *chunk_log_create(DataFolder *folder) {
    ChunkLog log = {folder, .fd = -1};
    vec_push(&log.bounds, 0);
    return g_memdup2(&log, sizeof log);
}

void chunk_log_free(ChunkLog *log) {
    g_clear_pointer(&log->first, g_bytes_unref);
    fd_clear(&log->fd);
    vec_clear(&log->bounds);
    g_free(log);
}

unsigned chunk_log_count(const ChunkLog *log) {
    return log->bounds.count - 1;
}

bool chunk_log_append(ChunkLog *log, GBytes *chunk, GError **error) {
    size_t size = g_bytes_get_size(chunk);
    if (!chunk_log_count(log) && size <= LARGEST_IN_MEMORY) {
        log->first = g_bytes_ref(chunk);
        vec_push(&log->bounds, 0);
        return true;
    }
    if (log->fd < 0 && (log->fd = data_folder_scratch_file(log->folder, error)) < 0)
        return false;
    if (!fd_write_all(log->fd, g_bytes_get_data(chunk, NULL), size))
        return fail_errno(error, "cannot write a scratch file");
    uint64_t end = log->bounds.at[chunk_log_count(log)] + size;
    vec_push(&log->bounds, end);
    return true;
}

GBytes *chunk_log_read(const ChunkLog *log, unsigned position, GError **error) {
    if (position == 0 && log->first)
        return g_bytes_ref(log->first);
    uint64_t start = log->bounds.at[position];
    size_t size = log->bounds.at[position + 1] - start;
    g_autofree void *data = g_malloc(size);
    if (pread(log->fd, data, size, (off_t)start) == (ssize_t)size)
        return g_bytes_new_take(g_steal_pointer(&data), size);
    error_set_errno(error, "cannot read a scratch file");
    return NULL;
}
