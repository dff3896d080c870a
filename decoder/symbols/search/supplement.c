#include "decoder/symbols/search/supplement.h"

/* DWARF 5's form of the link. Both files carry it, with a checksum in place of a build-id. */
static SupplementLink read_debug_sup(const ElfFile *file, bool of_supplement) {
    Cursor in = elf_file_section_bytes(file, ".debug_sup");
    cursor_skip(&in, 2); /* version */
    bool is_supplement = cursor_u8(&in) != 0;
    Cursor path = cursor_text(&in), checksum = cursor_take(&in, cursor_varint(&in));
    if (in.failed || is_supplement != of_supplement)
        return (SupplementLink){0};
    return (SupplementLink){(const char *)path.at, build_id_from_bytes(checksum)};
}

SupplementLink supplement_link(const ElfFile *file) {
    Cursor in = elf_file_section_bytes(file, ".gnu_debugaltlink"), path = cursor_text(&in);
    if (!cursor_left(&in))
        return read_debug_sup(file, false);
    return (SupplementLink){(const char *)path.at, build_id_from_bytes(in)};
}

static bool is_linked(const ElfFile *file, const SupplementLink *link) {
    SupplementLink own = read_debug_sup(file, true);
    return build_id_equal(&link->build_id, own.path ? &own.build_id : &file->build_id);
}

static void describe(const SupplementLink *link, SymbolRequest *request) {
    g_autofree char *home = g_path_get_dirname(request->path);
    g_autofree char *path = g_canonicalize_filename(link->path, home[0] == '/' ? home : "/");
    g_strlcpy(request->path, path, sizeof request->path);
    request->kind = SYMBOL_DEBUG_FILE;
    request->build_id = link->build_id;
    request->debug_link[0] = '\0';
    request->inode = request->generation = 0;
}

ElfFile *supplement_find(SymbolFinder *finder, const SymbolRequest *request,
                         const SupplementLink *link) {
    if (!link->build_id.hex[0])
        return NULL;
    SymbolRequest wanted = *request;
    describe(link, &wanted);
    for (Candidate candidate = {0}; finder->find(finder, &wanted, &candidate);) {
        g_autoptr(ElfFile) file = elf_file_open(candidate.fd);
        if (file && !candidate.symbols_only && is_linked(file, link)) {
            finder_accept(finder);
            return g_steal_pointer(&file);
        }
    }
    return NULL;
}
