#include "decoder/symbols/elf/mini_debug.h"

#include "decoder/input/decompress.h"

enum {
    MAX_UNPACKED_SIZE = 256 << 20
};

static bool unpack(Cursor packed, BlockPool *pool, GString *out) {
    g_autoptr(Source) source = source_from_memory(packed.at, cursor_left(&packed));
    g_auto(Window) input;
    window_init(&input, source, pool);
    window_has(&input, MIN(cursor_left(&packed), WINDOW_MAX_PEEK));
    Unpacking unpacking = {.limit = MAX_UNPACKED_SIZE};
    g_autoptr(GError) error = NULL;
    g_autoptr(Source) plain = decompress(&input, &unpacking, &error);
    return plain && source_append(plain, 0, UINT64_MAX, out, &error) && !unpacking.cut;
}

ElfFile *mini_debug_open(const ElfFile *file) {
    Cursor packed = elf_file_section_bytes(file, ".gnu_debugdata");
    if (!cursor_left(&packed))
        return NULL;
    g_autoptr(GString) image = g_string_new(NULL);
    BlockPool pool = {0};
    bool whole = is_compressed(packed) && unpack(packed, &pool, image);
    block_pool_clear(&pool);
    return whole ? elf_file_from_memory(g_steal_pointer(&image)) : NULL;
}
