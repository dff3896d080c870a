#include "server/ingest/push_spool.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/catalog/profiles.h"

enum {
    LARGEST_IN_MEMORY = 1 << 20,
    MEMORY_BUDGET = 32 << 20
};

static atomic_size_t memory_in_use;

/* It has either `on_disk` or `memory`. */
struct PushSpool {
    Spool *on_disk;
    GByteArray *memory;
    size_t reserved;
};

static bool reserve_memory(uint64_t size) {
    if (!size || size > LARGEST_IN_MEMORY)
        return false;
    if (atomic_fetch_add(&memory_in_use, size) + size <= MEMORY_BUDGET)
        return true;
    memory_in_use -= size;
    return false;
}

PushSpool *push_spool_new(Store *store, uint64_t size, GError **error) {
    PushSpool self = {0};
    if (reserve_memory(size))
        self = (PushSpool){.memory = g_byte_array_sized_new((guint)size), .reserved = size};
    else if (!(self.on_disk = spool_create(store, size, error)))
        return NULL;
    return g_memdup2(&self, sizeof self);
}

void push_spool_free(PushSpool *spool) {
    g_clear_pointer(&spool->on_disk, spool_free);
    g_clear_pointer(&spool->memory, g_byte_array_unref);
    memory_in_use -= spool->reserved;
    g_free(spool);
}

bool push_spool_append(PushSpool *spool, const void *data, size_t size, GError **error) {
    if (spool->on_disk)
        return spool_append(spool->on_disk, data, size, error);
    g_byte_array_append(spool->memory, data, (guint)size);
    return true;
}

uint64_t push_spool_size(const PushSpool *spool) {
    return spool->on_disk ? spool_size(spool->on_disk) : spool->memory->len;
}

uint64_t push_spool_checksum(const PushSpool *spool) {
    return spool->on_disk ? spool_checksum(spool->on_disk)
                          : XXH3_64bits(spool->memory->data, spool->memory->len);
}

int push_spool_open(const PushSpool *spool, GError **error) {
    if (spool->on_disk)
        return spool_open_reader(spool->on_disk, error);
    g_auto(Fd) fd = memfd_create("push", MFD_CLOEXEC);
    if (fd >= 0 && fd_write_all(fd, spool->memory->data, spool->memory->len))
        return g_steal_fd(&fd);
    error_set_errno(error, "cannot hand the push to a decoder");
    return -1;
}
