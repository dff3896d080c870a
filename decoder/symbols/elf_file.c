#include "decoder/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>
#include <zlib.h>

static const char *section_name(const ElfFile *file, const GElf_Shdr *header) {
    size_t strings = 0;
    const char *name = elf_getshdrstrndx(file->elf, &strings) == 0
                           ? elf_strptr(file->elf, strings, header->sh_name)
                           : NULL;
    return name ? name : "";
}

Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_str_equal(section_name(file, header), name))
            return section;
    return NULL;
}

static void read_notes(ElfFile *file, uint64_t offset, uint64_t size, uint64_t alignment) {
    size_t file_size = 0;
    const char *image = elf_rawfile(file->elf, &file_size);
    Cursor in = cursor_over(image, file_size, file->header.e_ident[EI_DATA] == ELFDATA2MSB);
    cursor_skip(&in, offset);
    if (!file->build_id.hex[0])
        file->build_id = build_id_from_notes(cursor_take(&in, size), alignment == 8 ? 8 : 4);
}

static void survey_sections(ElfFile *file) {
    bool has_sections = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        has_sections = true;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        if (header.sh_type == SHT_NOTE)
            read_notes(file, header.sh_offset, header.sh_size, header.sh_addralign);
        const char *name = section_name(file, &header);
        file->has_code |= (header.sh_flags & SHF_EXECINSTR) != 0;
        file->has_symbols |= header.sh_type == SHT_SYMTAB;
        file->has_debug_info |=
            g_str_equal(name, ".debug_info") || g_str_equal(name, ".zdebug_info");
    }
    file->has_code |= !has_sections;
}

static void survey_segments(ElfFile *file) {
    size_t count = 0;
    GElf_Phdr header;
    if (elf_getphdrnum(file->elf, &count) != 0)
        return;
    for (int i = 0; (size_t)i < MIN(count, PN_XNUM) && gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type == PT_NOTE)
            read_notes(file, header.p_offset, header.p_filesz, header.p_align);
        if (header.p_type == PT_LOAD && header.p_flags & PF_X)
            vec_push(&file->code, (Segment){header.p_offset, header.p_vaddr, header.p_memsz});
    }
}

ElfFile *elf_file_open(int fd) {
    elf_version(EV_CURRENT);
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool usable = file->elf && elf_kind(file->elf) == ELF_K_ELF &&
                  gelf_getehdr(file->elf, &file->header) && elf_cntl(file->elf, ELF_C_FDREAD) == 0;
    close(fd);
    if (!usable)
        return NULL;
    survey_sections(file);
    survey_segments(file);
    file->debug_link = dwelf_elf_gnu_debuglink(file->elf, &file->debug_link_crc);
    return g_steal_pointer(&file);
}

void elf_file_free(ElfFile *file) {
    elf_end(file->elf);
    vec_clear(&file->code);
    g_free(file);
}

uint32_t elf_file_crc(const ElfFile *file) {
    size_t size = 0;
    const char *image = elf_rawfile(file->elf, &size);
    return (uint32_t)crc32_z(0, (const uint8_t *)image, size);
}

typedef struct {
    const ElfFile *file;
    Elf_Scn *section;
    GElf_Shdr header;
    Elf_Data *data;
    int index;
    GElf_Sym symbol;
    const char *name;
} SymbolScan;

/* Moves to the next defined, named symbol of the full and the dynamic table. */
static bool scan_next(SymbolScan *scan) {
    Elf *elf = scan->file->elf;
    for (;;) {
        while (scan->data && gelf_getsym(scan->data, scan->index++, &scan->symbol)) {
            scan->name = elf_strptr(elf, scan->header.sh_link, scan->symbol.st_name);
            if (scan->name && *scan->name && scan->symbol.st_shndx != SHN_UNDEF)
                return true;
        }
        if (!(scan->section = elf_nextscn(elf, scan->section)))
            return false;
        bool is_table = gelf_getshdr(scan->section, &scan->header) &&
                        (scan->header.sh_type == SHT_SYMTAB || scan->header.sh_type == SHT_DYNSYM);
        scan->data = is_table ? elf_getdata(scan->section, NULL) : NULL;
        scan->index = 0;
    }
}

static bool names_code(const SymbolScan *scan, GElf_Shdr *home) {
    unsigned type = GELF_ST_TYPE(scan->symbol.st_info);
    /* Assembler routines have no type; nor have "$x" and the like, which only mark code. */
    bool is_label = type == STT_NOTYPE && !strchr("$.", scan->name[0]);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && !is_label)
        return false;
    if (scan->symbol.st_shndx >= SHN_LORESERVE ||
        !gelf_getshdr(elf_getscn(scan->file->elf, scan->symbol.st_shndx), home) ||
        !(home->sh_flags & SHF_EXECINSTR))
        return false;
    /* A kernel module's sections all start at 0, and only its text is mapped. */
    return scan->file->header.e_type != ET_REL ||
           g_str_equal(section_name(scan->file, home), ".text");
}

void elf_file_add_symbols(const ElfFile *file, SymbolTable *table) {
    GElf_Shdr home;
    for (SymbolScan scan = {.file = file}; scan_next(&scan);) {
        /* Without a size, a dynamic symbol would claim the stripped functions after it. */
        bool sized = scan.symbol.st_size != 0;
        if (!names_code(&scan, &home) || (!sized && scan.header.sh_type == SHT_DYNSYM))
            continue;
        unsigned binding = GELF_ST_BIND(scan.symbol.st_info);
        uint64_t start = scan.symbol.st_value & (file->header.e_machine == EM_ARM ? ~1ULL : ~0ULL);
        Symbol symbol = {
            .start = start,
            .end = sized ? start + scan.symbol.st_size : home.sh_addr + home.sh_size,
            .name = scan.name,
            .binding = binding == STB_WEAK
                           ? BINDING_WEAK
                           : (binding == STB_LOCAL ? BINDING_LOCAL : BINDING_GLOBAL),
            .sized = sized,
        };
        if (symbol.end > start)
            vec_push(table, symbol);
    }
}

uint64_t elf_file_symbol_value(const ElfFile *file, const char *name) {
    for (SymbolScan scan = {.file = file}; scan_next(&scan);)
        if (g_str_equal(scan.name, name))
            return scan.symbol.st_value;
    return 0;
}
