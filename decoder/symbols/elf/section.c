#include "decoder/symbols/elf/section.h"

#include <sys/mman.h>
#include <unistd.h>

#include "decoder/symbols/elf/relocate.h"

enum {
    MIN_MAPPED_SIZE = 1 << 20,
};

Elf_Scn *section_find(const ElfFile *file, const char *name, GElf_Shdr *header) {
    g_autofree char *older = g_strconcat(".z", name + 1, NULL);
    Elf_Scn *section = elf_file_section(file, name, header);
    return section ? section : elf_file_section(file, older, header);
}

static Packed read_compression_header(const ElfFile *file, Cursor in) {
    bool wide = file->header.e_ident[EI_CLASS] == ELFCLASS64;
    uint32_t method = cursor_u32(&in);
    cursor_skip(&in, wide ? 4 : 0);
    uint64_t size = wide ? cursor_u64(&in) : cursor_u32(&in);
    cursor_skip(&in, wide ? 8 : 4); /* alignment */
    return (Packed){method, in, size};
}

static Packed read_zdebug_header(Cursor in) {
    cursor_skip(&in, strlen("ZLIB"));
    in.big_endian = true;
    uint64_t size = cursor_u64(&in);
    return (Packed){PACKED_WITH_ZLIB, in, size};
}

/* False if the section is stored as it is. */
static bool find_packed(const ElfFile *file, const GElf_Shdr *header, Packed *packed) {
    Cursor stored = elf_file_bytes(file, header->sh_offset, header->sh_size);
    if (header->sh_flags & SHF_COMPRESSED)
        *packed = read_compression_header(file, stored);
    else if (g_str_has_prefix(elf_file_section_name(file, header), ".z"))
        *packed = read_zdebug_header(stored);
    else
        return false;
    return true;
}

bool section_is_compressed(const ElfFile *file, const char *name) {
    GElf_Shdr header;
    return section_find(file, name, &header) && find_packed(file, &header, &(Packed){0});
}

void section_prefetch(const ElfFile *file, const char *name, Inflater *inflater) {
    GElf_Shdr header;
    Packed packed;
    if (section_find(file, name, &header) && find_packed(file, &header, &packed))
        inflater_prefetch(inflater, &packed);
}

static Section inflated(const ElfFile *file, const Packed *packed, Inflater *inflater) {
    uint8_t *copy = inflate_to_memory(inflater, packed);
    Section section = {cursor_over(copy, copy ? packed->size : 0, elf_file_is_big_endian(file)),
                       copy};
    section.bytes.failed = !copy;
    return section;
}

static void relocate_copy(const ElfFile *file, Elf_Scn *found, Section *section) {
    size_t size = cursor_left(&section->bytes);
    if (!section->copy)
        section->copy = g_memdup2(section->bytes.at, size);
    section->bytes = cursor_over(section->copy, size, section->bytes.big_endian);
    if (!relocate_section(file, found, section->copy, size))
        cursor_fail(&section->bytes);
}

/* Maps the section separately. libelf's image may be on the heap, where releasing pages would zero
 * them. */
static void map_separately(const ElfFile *file, uint64_t offset, Section *section) {
    size_t lead = offset % (size_t)getpagesize(), size = cursor_left(&section->bytes);
    uint8_t *mapping =
        mmap(NULL, lead + size, PROT_READ, MAP_SHARED, file->fd, (off_t)(offset - lead));
    if (mapping != MAP_FAILED)
        *section = (Section){cursor_over(mapping + lead, size, section->bytes.big_endian),
                             .mapping = mapping, .mapped_size = lead + size};
}

Section section_read(const ElfFile *file, const char *name, Inflater *inflater) {
    return section_read_at(file, section_find(file, name, &(GElf_Shdr){0}), inflater);
}

/* Split DWARF is in relocatable files too, but by design has nothing to relocate. */
static bool needs_relocation(const ElfFile *file, const GElf_Shdr *header) {
    const char *name = elf_file_section_name(file, header);
    return file->header.e_type == ET_REL && !g_str_has_suffix(name, ".dwo") &&
           !g_str_equal(name, ".debug_cu_index");
}

Section section_read_at(const ElfFile *file, Elf_Scn *found, Inflater *inflater) {
    GElf_Shdr header;
    if (!found || !gelf_getshdr(found, &header))
        return (Section){cursor_over(NULL, 0, false)};
    Section section = {elf_file_bytes(file, header.sh_offset, header.sh_size)};
    Packed packed;
    if (find_packed(file, &header, &packed))
        section = inflated(file, &packed, inflater);
    if (needs_relocation(file, &header) && !section.bytes.failed)
        relocate_copy(file, found, &section);
    if (!section.copy && cursor_left(&section.bytes) >= MIN_MAPPED_SIZE && file->fd >= 0)
        map_separately(file, header.sh_offset, &section);
    return section;
}

void section_release_pages(const Section *section) {
    if (section->mapping)
        madvise(section->mapping, section->mapped_size, MADV_DONTNEED);
}

void section_clear(Section *section) {
    g_free(section->copy);
    if (section->mapping)
        munmap(section->mapping, section->mapped_size);
    *section = (Section){cursor_over(NULL, 0, false)};
}
