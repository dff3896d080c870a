#include "decoder/symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "decoder/base/fd.h"

const char *elf_file_section_name(const ElfFile *file, const GElf_Shdr *header) {
    size_t strings = 0;
    const char *name = elf_getshdrstrndx(file->elf, &strings) == 0
                           ? elf_strptr(file->elf, strings, header->sh_name)
                           : NULL;
    return name ? name : "";
}

Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_str_equal(elf_file_section_name(file, header), name))
            return section;
    return NULL;
}

bool elf_file_is_mapped_code(const ElfFile *file, const GElf_Shdr *header) {
    return header->sh_flags & SHF_EXECINSTR &&
           (file->header.e_type != ET_REL ||
            g_str_equal(elf_file_section_name(file, header), ".text"));
}

size_t elf_file_size(const ElfFile *file) {
    size_t size = 0;
    elf_rawfile(file->elf, &size);
    return size;
}

Cursor elf_file_bytes(const ElfFile *file, uint64_t offset, uint64_t size) {
    size_t file_size = 0;
    const char *image = elf_rawfile(file->elf, &file_size);
    Cursor in = cursor_over(image, file_size, elf_file_is_big_endian(file));
    cursor_skip(&in, offset);
    return cursor_take(&in, size);
}

Cursor elf_file_section_bytes(const ElfFile *file, const char *name) {
    GElf_Shdr header;
    return elf_file_section(file, name, &header)
               ? elf_file_bytes(file, header.sh_offset, header.sh_size)
               : cursor_over(NULL, 0, false);
}

Cursor elf_file_bytes_at(const ElfFile *file, uint64_t address) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
            header.sh_type == SHT_NOBITS || address - header.sh_addr >= header.sh_size)
            continue;
        Cursor in = elf_file_bytes(file, header.sh_offset, header.sh_size);
        cursor_skip(&in, address - header.sh_addr);
        return in;
    }
    return cursor_over(NULL, 0, false);
}

static void read_notes(ElfFile *file, uint64_t offset, uint64_t size, uint64_t alignment) {
    if (!file->build_id.hex[0])
        file->build_id =
            build_id_from_notes(elf_file_bytes(file, offset, size), alignment == 8 ? 8 : 4);
}

static void scan_sections(ElfFile *file) {
    bool has_sections = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        has_sections = true;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        if (header.sh_type == SHT_NOTE)
            read_notes(file, header.sh_offset, header.sh_size, header.sh_addralign);
        const char *name = elf_file_section_name(file, &header);
        file->has_code |= (header.sh_flags & SHF_EXECINSTR) != 0;
        file->has_symbols |= header.sh_type == SHT_SYMTAB;
        file->has_debug_info |= /* in split DWARF the names end in ".dwo" */
            g_str_has_prefix(name, ".debug_info") || g_str_has_prefix(name, ".zdebug_info");
    }
    file->has_code |= !has_sections;
}

static void scan_segments(ElfFile *file) {
    size_t count = 0;
    GElf_Phdr header;
    if (elf_getphdrnum(file->elf, &count) != 0)
        return;
    for (int i = 0; (size_t)i < MIN(count, PN_XNUM) && gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type == PT_NOTE)
            read_notes(file, header.p_offset, header.p_filesz, header.p_align);
        if (header.p_type != PT_LOAD)
            continue;
        if (!file->loaded.size)
            file->loaded.address = header.p_vaddr;
        file->loaded.size = header.p_vaddr + header.p_memsz - file->loaded.address;
        if (!(header.p_flags & PF_X))
            continue;
        vec_push(&file->code, (Segment){header.p_offset, header.p_vaddr, header.p_memsz});
        file->has_bss_in_code |= header.p_memsz != header.p_filesz;
    }
}

static ElfFile *scan_file(Elf *elf, int fd, GString *image) {
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->elf = elf;
    file->fd = fd;
    file->image = image;
    if (!elf || elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &file->header))
        return NULL;
    scan_sections(file);
    scan_segments(file);
    file->debug_link = dwelf_elf_gnu_debuglink(elf, &file->debug_link_crc);
    return g_steal_pointer(&file);
}

ElfFile *elf_file_open(int fd) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0))
        g_clear_pointer(&elf, elf_end);
    return scan_file(elf, fd, NULL);
}

ElfFile *elf_file_from_memory(GString *image) {
    elf_version(EV_CURRENT);
    return scan_file(elf_memory(image->str, image->len), -1, image);
}

void elf_file_free(ElfFile *file) {
    elf_end(file->elf);
    fd_clear(&file->fd);
    if (file->image)
        g_string_free(file->image, TRUE);
    vec_clear(&file->code);
    g_free(file);
}

uint32_t elf_file_crc(const ElfFile *file) {
    size_t size = 0;
    const char *image = elf_rawfile(file->elf, &size);
    return (uint32_t)crc32_z(0, (const uint8_t *)image, size);
}
