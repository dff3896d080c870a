/* A block of series as a damaged disk or backup may hold it: its index, its dictionary and a page,
 * each without its compression. It is read, and merged or rolled up. An input without an index is a
 * slice in the log, after its totals. */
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

/* It is given twice, so that its rows are added up. */
static void rewrite_part(int fd, Part part, Tier tier) {
    static const ObjectDriver driver = {.open = open_object};
    part.service = "app";
    part.object = "part";
    OneObject store = {{&driver}, fd};
    g_auto(Fd) out = memfd_create("result", MFD_CLOEXEC);
    g_autoptr(GError) error = NULL;
    bool is_written = rewrite_to_file(&store.base, (Rewrite){(Part[]){part, part}, 2, tier}, out,
                                      &(Part){0}, &error);
    g_assert_true(is_written == !error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false), first = take_part(&input);
    g_autoptr(GBytes) packed = blob_of(first);
    g_auto(Fd) fd = memfd_create("part", MFD_CLOEXEC);
    BlockIndex index = {0};
    if (block_index_unpack(packed, &index, NULL)) {
        Tier tier = size % TIER_COUNT;
        Part part = {.tier = tier == TIER_DAYS ? TIER_HOURS : TIER_SLICES,
                     .size.bytes = write_block(fd, &index, input)};
        rewrite_part(fd, part, tier);
    } else if (cursor_left(&input)) {
        g_autofree char *totals = cursor_dup(first);
        g_autoptr(GBytes) slice = blob_of(input);
        Part part = {.size.bytes = write_blob(fd, slice),
                     .is_logged = true,
                     .length = SECOND_MS,
                     .totals = totals};
        rewrite_part(fd, part, TIER_SLICES);
    }
    block_index_clear(&index);
    return 0;
}
