/* A block of series as a damaged disk or backup may hold it: its index, its dictionary and a page,
 * each without its compression. It is read, and rolled up. */
#include <sys/mman.h>

#include "decoder/base/fd.h"
#include "storage/series/block_index.h"
#include "storage/series/rewrite.h"
#include "tests/fuzz/fuzz.h"

typedef struct {
    ObjectStore base;
    int fd;
} OneObject;

static int open_object(ObjectStore *store, G_GNUC_UNUSED const char *key,
                       G_GNUC_UNUSED GError **error) {
    return fd_copy(((OneObject *)store)->fd);
}

static size_t write_blob(int fd, GBytes *blob) {
    g_assert_true(fd_write_all(fd, g_bytes_get_data(blob, NULL), g_bytes_get_size(blob)));
    return g_bytes_get_size(blob);
}

/* The sizes in the index are set to those of the parts, or few inputs would get past them. */
static size_t write_block(int fd, BlockIndex *index, Cursor input) {
    g_autoptr(GBytes) dictionary = blob_of(take_part(&input));
    size_t size = 0;
    for (uint32_t i = 0; i < MIN(index->pages.count, 16); i++) {
        g_autoptr(GBytes) page = blob_of(take_part(&input));
        size += index->pages.at[i].size = (uint32_t)write_blob(fd, page);
    }
    size += index->dictionary_size = (uint32_t)write_blob(fd, dictionary);
    g_autoptr(GBytes) packed = block_index_pack(index);
    uint32_t trailer = GUINT32_TO_LE((uint32_t)write_blob(fd, packed));
    g_assert_true(fd_write_all(fd, &trailer, sizeof trailer));
    return size + g_bytes_get_size(packed) + sizeof trailer;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const ObjectDriver driver = {.open = open_object};
    Cursor input = cursor_over(data, size, false);
    g_autoptr(GBytes) packed = blob_of(take_part(&input));
    BlockIndex index = {0};
    if (block_index_unpack(packed, &index, NULL)) {
        g_auto(Fd) fd = memfd_create("block", MFD_CLOEXEC);
        g_auto(Fd) out = memfd_create("roll-up", MFD_CLOEXEC);
        Part part = {
            .service = "app", .object = "block", .size.bytes = write_block(fd, &index, input)};
        OneObject store = {{&driver}, fd};
        g_autoptr(GError) error = NULL;
        bool is_written =
            rewrite_to_file(&store.base, (Rewrite){&part, 1, TIER_HOURS}, out, &(Part){0}, &error);
        g_assert_true(is_written == !error);
    }
    block_index_clear(&index);
    return 0;
}
