#include "decoder/symbols/sent_file.h"

#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/symbols/elf_file.h"

bool is_symbol_file(const char *path, Cursor head) {
    const char *name = path_base_name(path);
    return cursor_starts_with(head, ELFMAG) || g_str_equal(name, "kallsyms") ||
           g_pattern_match_simple("perf-*.map", name) || g_pattern_match_simple("jit-*.dump", name);
}

/* perf's cache, and so `perf archive`, keeps a file as ITS/PATH/BUILD-ID/elf. Cuts such a path back
 * to the file's own, and gives the id. */
static BuildId strip_cache_entry(char *path) {
    static const char *const entries[] = {"elf", "debug", "vdso", "kallsyms", NULL};
    BuildId id = {0};
    g_autofree char *folder = g_path_get_dirname(path);
    const char *name = path_base_name(folder);
    if (g_strv_contains(entries, path_base_name(path)) && build_id_is_valid(name) &&
        strlen(name) >= 16) {
        g_strlcpy(id.hex, name, sizeof id.hex);
        path[name - 1 - folder] = '\0';
    }
    return id;
}

/* The section headers come last in a file, and libelf takes missing ones for none. */
static bool is_whole(const ElfFile *file) {
    size_t size = 0;
    elf_rawfile(file->elf, &size);
    const GElf_Ehdr *header = &file->header;
    return header->e_shoff <= size &&
           (uint64_t)header->e_shnum * header->e_shentsize <= size - header->e_shoff;
}

bool sent_file_inspect(const char *path, int fd, SentFile *sent) {
    memset(sent, 0, sizeof *sent); /* its padding leaves the process too */
    g_autofree char *rooted = g_canonicalize_filename(path, "/");
    g_strlcpy(sent->path, *path ? rooted : "", sizeof sent->path);
    BuildId from_path = strip_cache_entry(sent->path);

    char magic[SELFMAG];
    if (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0) {
        sent->has_symbols = g_str_equal(path_base_name(path), "kallsyms");
        sent->content = sent->has_symbols ? CONTENT_KALLSYMS : CONTENT_OTHER;
        sent->build_id = sent->has_symbols ? from_path : (BuildId){0};
        return true;
    }
    g_autoptr(ElfFile) elf = elf_file_open(dup(fd));
    if (!elf || elf->header.e_type == ET_CORE || !is_whole(elf))
        return false;
    sent->content = CONTENT_ELF;
    sent->build_id = elf->build_id;
    sent->has_code = elf->has_code;
    sent->has_symbols = elf->has_symbols;
    sent->has_dwarf = elf->has_debug_info;
    return true;
}
