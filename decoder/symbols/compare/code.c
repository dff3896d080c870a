/* Compares what two files load, and where. File offsets are not compared: a debug file has none,
 * and strip and patchelf may move them. */
#include <inttypes.h>

#include "decoder/base/hash.h"
#include "decoder/symbols/compare/checks.h"

/* Excludes notes and what the dynamic linker reads, because patchelf moves and rewrites those. */
static bool is_program_data(const ElfFile *file, const GElf_Shdr *header) {
    uint32_t type = header->sh_type;
    bool holds_data = type == SHT_PROGBITS || type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY ||
                      (type >= SHT_LOPROC && type <= SHT_HIPROC); /* such as unwind tables */
    return holds_data && header->sh_flags & SHF_ALLOC &&
           !g_str_equal(elf_file_section_name(file, header), ".interp");
}

static bool is_code(const GElf_Shdr *header) {
    return header->sh_flags & SHF_ALLOC && header->sh_flags & SHF_EXECINSTR;
}

/* Compares only the common length, because sstrip drops the zeros at the end of a file. */
static bool bytes_differ(Cursor a, Cursor b) {
    return memcmp(a.at, b.at, MIN(cursor_left(&a), cursor_left(&b))) != 0;
}

static Cursor bytes_of(const ElfFile *file, const GElf_Shdr *header) {
    return elf_file_bytes(file, header->sh_offset,
                          header->sh_type == SHT_NOBITS ? 0 : header->sh_size);
}

static char *compare_section(const ElfFile *a, const GElf_Shdr *in_a, const ElfFile *b,
                             const GElf_Shdr *in_b) {
    if (!is_code(in_a) && !is_program_data(a, in_a) && !is_program_data(b, in_b))
        return NULL;
    const char *name = elf_file_section_name(a, in_a);
    if (in_a->sh_addr != in_b->sh_addr || in_a->sh_size != in_b->sh_size)
        return g_strdup_printf("%.100s has %" PRIu64 " bytes at 0x%" PRIx64 " in one, and %" PRIu64
                               " at 0x%" PRIx64 " in the other",
                               name, in_a->sh_size, in_a->sh_addr, in_b->sh_size, in_b->sh_addr);
    return bytes_differ(bytes_of(a, in_a), bytes_of(b, in_b))
               ? g_strdup_printf("the contents of %.100s differ", name)
               : NULL;
}

/* The loaded sections that are not empty, by name; NULL for a name that several have. */
static GHashTable *loaded_sections(const ElfFile *file) {
    GHashTable *sections = g_hash_table_new(hash_string, g_str_equal);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) || !header.sh_size)
            continue;
        gpointer name = (gpointer)elf_file_section_name(file, &header);
        g_hash_table_insert(sections, name, g_hash_table_contains(sections, name) ? NULL : section);
    }
    return sections;
}

static char *compare_sections(const ElfFile *a, const ElfFile *b) {
    g_autoptr(GHashTable) of_a = loaded_sections(a);
    g_autoptr(GHashTable) of_b = loaded_sections(b);
    char *difference = NULL;
    GElf_Shdr in_a, in_b;
    for (Elf_Scn *section = NULL; !difference && (section = elf_nextscn(a->elf, section));) {
        const char *name = gelf_getshdr(section, &in_a) ? elf_file_section_name(a, &in_a) : "";
        if (g_hash_table_lookup(of_a, name) == section &&
            gelf_getshdr(g_hash_table_lookup(of_b, name), &in_b))
            difference = compare_section(a, &in_a, b, &in_b);
    }
    return difference;
}

/* The bytes from `address` to the end of the code segment that holds it, if any does. */
static Cursor code_from(const ElfFile *file, uint64_t address) {
    for (uint32_t i = 0; i < file->code.count; i++) {
        const Segment *segment = &file->code.at[i];
        uint64_t skipped = address - segment->address;
        if (skipped < segment->size)
            return elf_file_bytes(file, segment->offset + skipped, segment->size - skipped);
    }
    return cursor_over(NULL, 0, false);
}

static uint64_t end_of_code(const ElfFile *file) {
    uint64_t end = 0;
    for (uint32_t i = 0; i < file->code.count; i++)
        end = MAX(end, file->code.at[i].address + file->code.at[i].size);
    return end;
}

/* A code segment may start with the file's first page, whose headers stripping changes. */
static bool segments_differ(const ElfFile *a, const ElfFile *b) {
    const uint64_t page = 4096;
    for (uint32_t i = 0; i < a->code.count; i++) {
        const Segment *segment = &a->code.at[i];
        uint64_t start = segment->address + (segment->offset ? 0 : page);
        if (bytes_differ(code_from(a, start), code_from(b, start)))
            return true;
    }
    return false;
}

static bool code_sections_differ(const ElfFile *file, const ElfFile *sectionless) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && is_code(&header) &&
            bytes_differ(bytes_of(file, &header), code_from(sectionless, header.sh_addr)))
            return true;
    return false;
}

static bool has_sections(const ElfFile *file) {
    return elf_nextscn(file->elf, NULL) != NULL;
}

static char *compare_with_sectionless(const ElfFile *file, const ElfFile *sectionless) {
    if (file->code.count && end_of_code(file) != end_of_code(sectionless))
        return g_strdup("their code ends at different addresses");
    bool differ = has_sections(file) ? code_sections_differ(file, sectionless)
                                     : segments_differ(file, sectionless);
    return differ ? g_strdup("their code differs") : NULL;
}

char *compare_code(const ElfFile *a, const ElfFile *b) {
    if (has_sections(a) && has_sections(b))
        return compare_sections(a, b);
    return has_sections(a) ? compare_with_sectionless(a, b) : compare_with_sectionless(b, a);
}
