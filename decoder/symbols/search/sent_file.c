#include "decoder/symbols/search/sent_file.h"

#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/symbols/elf/elf_file.h"

enum {
    HEAD_SIZE = 4096
};

bool is_symbol_file(const char *path, Cursor head) {
    const char *name = path_base_name(path);
    return cursor_starts_with(head, ELFMAG) || g_str_equal(name, "kallsyms") ||
           name_matches("perf-*.map", name) || name_matches("jit-*.dump", name) ||
           name_matches("replaced-[0-9a-f]*-[0-9]*", name);
}

/* perf's cache, and so `perf archive`, keeps a file as ITS/PATH/BUILD-ID/elf. Reduces such a path
 * to the file's own, and returns the id. */
static BuildId strip_cache_entry(char *path) {
    static const char *const entries[] = {"elf", "debug", "vdso", "kallsyms", NULL};
    BuildId id = {0};
    g_autofree char *folder = g_path_get_dirname(path);
    const char *name = path_base_name(folder);
    if (g_strv_contains(entries, path_base_name(path)) && build_id_is_valid(name) &&
        strlen(name) >= 16) {
        id = build_id_from_hex(name);
        path[name - 1 - folder] = '\0';
    }
    return id;
}

static bool fits(uint64_t offset, uint64_t length, size_t size) {
    return offset <= size && length <= size - offset;
}

/* libelf treats truncated section headers as absent. Most linkers put them last, but Go's puts them
 * first. */
static bool is_whole(const ElfFile *file) {
    size_t size = 0;
    elf_rawfile(file->elf, &size);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            !fits(header.sh_offset, header.sh_size, size))
            return false;
    return fits(file->header.e_shoff, (uint64_t)file->header.e_shnum * file->header.e_shentsize,
                size);
}

/* To a user who may not see addresses, kallsyms lists them all as zero. */
static bool shows_addresses(const char *kallsyms) {
    return g_regex_match_simple("^0*[1-9a-f][0-9a-f]* ", kallsyms, G_REGEX_MULTILINE | G_REGEX_RAW,
                                0);
}

bool sent_file_inspect(const char *path, int fd, SentFile *sent) {
    memset(sent, 0, sizeof *sent); /* its padding is sent to another process too */
    g_autofree char *rooted = g_canonicalize_filename(path, "/");
    g_strlcpy(sent->path, *path ? rooted : "", sizeof sent->path);
    BuildId from_path = strip_cache_entry(sent->path);

    char head[HEAD_SIZE + 1] = "";
    if (pread(fd, head, HEAD_SIZE, 0) < SELFMAG || memcmp(head, ELFMAG, SELFMAG) != 0) {
        bool is_kallsyms = g_str_equal(path_base_name(path), "kallsyms");
        sent->content = is_kallsyms ? CONTENT_KALLSYMS : CONTENT_OTHER;
        sent->build_id = is_kallsyms ? from_path : (BuildId){0};
        sent->has_symbols = is_kallsyms && shows_addresses(head);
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
