/* A window shows the same bytes whether it copies them or maps them. */
#include <sys/stat.h>

#include "decoder/base/fd.h"
#include "decoder/input/window.h"
#include "tests/unit/support/bytes.h"

enum {
    FILE_SIZE = (WINDOW_BLOCKS_AHEAD + 3) * MAPPED_BLOCK_SIZE,
    PART_START = 4097,
    PART_SIZE = FILE_SIZE - PART_START - 1000,
};

typedef struct {
    Block *block;
    const uint8_t *at;
    size_t offset, size;
} Held;

static void test_held_bytes_stay(gconstpointer prefers_mapping) {
    g_autofree uint8_t *data = g_malloc(FILE_SIZE);
    for (size_t i = 0; i < FILE_SIZE; i++)
        data[i] = (uint8_t)(i * 2654435761u >> 13);
    g_auto(Fd) fd = memory_file(data, FILE_SIZE);
    g_autoptr(Source) file = source_from_fd(fd);
    g_autoptr(Source) part = source_part(file, PART_START, PART_SIZE);
    BlockPool pool = {0};
    Window window;
    window_init(&window, part, &pool);
    window.prefers_mapping = prefers_mapping != NULL;

    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(Held));
    for (size_t size = 1; window_has(&window, 1); size = size * 7 % WINDOW_MAX_PEEK + 1) {
        size_t step = window_has(&window, size) ? size : window_size(&window);
        Held piece = {block_ref(window.block), window.at, window_offset(&window), step};
        g_array_append_val(held, piece);
        window.at += step;
    }
    g_assert_cmpuint(window_offset(&window), ==, PART_SIZE);

    if (prefers_mapping) /* what two blocks share counts once */
        g_assert_cmpuint(pool.bytes_in_use, <, PART_SIZE + BLOCK_SIZE + WINDOW_MAX_PEEK);

    bool mapped = false;
    for (unsigned i = 0; i < held->len; i++) {
        const Held *piece = &g_array_index(held, Held, i);
        g_assert_cmpmem(piece->at, piece->size, data + PART_START + piece->offset, piece->size);
        mapped |= piece->block->data != piece->block->buffer;
        block_unref(piece->block);
    }
    g_assert_true(mapped == window.prefers_mapping);
    window_clear(&window);
    g_assert_cmpuint(pool.bytes_in_use, ==, 0);
    block_pool_clear(&pool);
}

static unsigned mappings_of(int fd) {
    struct stat file;
    g_assert_no_errno(fstat(fd, &file));
    g_autofree char *maps = NULL, *inode = g_strdup_printf(" %ju ", (uintmax_t)file.st_ino);
    g_assert_true(g_file_get_contents("/proc/self/maps", &maps, NULL, NULL));
    unsigned count = 0;
    for (const char *at = maps; (at = strstr(at, inode)); at++)
        count++;
    return count;
}

static void test_early_end_leaves_nothing_mapped(void) {
    g_auto(Fd) fd = memory_file("", 0);
    g_assert_no_errno(ftruncate(fd, FILE_SIZE));
    g_autoptr(Source) file = source_from_fd(fd);
    BlockPool pool = {0};
    Window window;
    window_init(&window, file, &pool);
    window.prefers_mapping = true;
    g_assert_true(window_has(&window, 1));
    g_assert_cmpuint(mappings_of(fd), ==, 1 + WINDOW_BLOCKS_AHEAD);
    window_clear(&window);
    block_pool_clear(&pool);
    g_assert_cmpuint(pool.bytes_in_use, ==, 0);
    g_assert_cmpuint(mappings_of(fd), ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    async_tasks_start_threads(2);
    g_test_add_func("/window/early-end-leaves-nothing-mapped",
                    test_early_end_leaves_nothing_mapped);
    g_test_add_data_func("/window/copied-bytes-stay", NULL, test_held_bytes_stay);
    g_test_add_data_func("/window/mapped-bytes-stay", "", test_held_bytes_stay);
    return g_test_run();
}
