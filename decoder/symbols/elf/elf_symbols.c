#include "decoder/symbols/elf/elf_symbols.h"

typedef struct {
    const ElfFile *file;
    Elf_Scn *section;
    GElf_Shdr header;
    Elf_Data *data;
    int index;
    GElf_Sym symbol;
    const char *name;
} SymbolScan;

/* Moves to the next defined symbol of the full and the dynamic table. Its name may be empty. */
static bool scan_next(SymbolScan *scan) {
    Elf *elf = scan->file->elf;
    for (;;) {
        while (scan->data && gelf_getsym(scan->data, scan->index++, &scan->symbol)) {
            scan->name = elf_strptr(elf, scan->header.sh_link, scan->symbol.st_name);
            if (scan->name && scan->symbol.st_shndx != SHN_UNDEF)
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

/* In the first ABI of 64-bit PowerPC, a function's symbol is the address of a descriptor. */
static bool uses_descriptors(const ElfFile *file) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         file->header.e_machine == EM_PPC64 && (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) &&
            g_str_equal(elf_file_section_name(file, &header), ".opd"))
            return true;
    return false;
}

static bool is_function(const SymbolScan *scan) {
    unsigned type = GELF_ST_TYPE(scan->symbol.st_info);
    /* Assembler routines have no type; nor have "$x" and the like, which only mark code. */
    bool is_label = type == STT_NOTYPE && !strchr("$.", scan->name[0]);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || is_label) &&
           scan->symbol.st_shndx < SHN_LORESERVE;
}

/* False if the symbol is not code, or its descriptor is not available. */
static bool find_start(const SymbolScan *scan, const GElf_Shdr *section_header,
                       const ElfFile *executable, uint64_t *start) {
    const GElf_Ehdr *header = &scan->file->header;
    bool has_thumb_bit = header->e_machine == EM_ARM;
    *start = scan->symbol.st_value & (has_thumb_bit ? ~1ULL : ~0ULL);
    if (elf_file_is_mapped_code(scan->file, section_header))
        return true;
    if (header->e_machine != EM_PPC64 || header->e_type == ET_REL || !executable ||
        !g_str_equal(elf_file_section_name(scan->file, section_header), ".opd"))
        return false;
    Cursor descriptor = elf_file_bytes_at(executable, *start);
    *start = cursor_u64(&descriptor);
    return *start != 0;
}

static Binding binding_of(const GElf_Sym *symbol) {
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    if (binding == STB_WEAK)
        return BINDING_WEAK;
    return binding == STB_LOCAL ? BINDING_LOCAL : BINDING_GLOBAL;
}

/* Reading each name is a cache miss, and only in a loop this short do those overlap. */
static void drop_unnamed(SymbolTable *table, uint32_t first) {
    uint32_t kept = first;
    for (uint32_t i = first; i < table->count; i++)
        if (*table->at[i].name)
            table->at[kept++] = table->at[i];
    table->count = kept;
}

void elf_symbols_add(const ElfFile *file, const ElfFile *executable, SymbolTable *table,
                     SymbolTable *indirect) {
    bool has_descriptors = uses_descriptors(file);
    uint32_t first = table->count;
    GElf_Shdr section_header = {0};
    size_t section = SHN_UNDEF; /* of that header */
    for (SymbolScan scan = {.file = file}; scan_next(&scan);) {
        Symbol symbol = {.name = scan.name,
                         .binding = binding_of(&scan.symbol),
                         .sized = scan.symbol.st_size != 0};
        /* Without a size, a symbol would claim the stripped or unplaced functions after it. */
        if (!symbol.sized && (scan.header.sh_type == SHT_DYNSYM || has_descriptors))
            continue;
        if (!is_function(&scan) ||
            (scan.symbol.st_shndx != section &&
             !gelf_getshdr(elf_getscn(file->elf, scan.symbol.st_shndx), &section_header)))
            continue;
        section = scan.symbol.st_shndx;
        if (!find_start(&scan, &section_header, executable, &symbol.start))
            continue;
        symbol.end = symbol.sized ? symbol.start + scan.symbol.st_size
                                  : section_header.sh_addr + section_header.sh_size;
        if (symbol.end <= symbol.start)
            continue;
        vec_push(table, symbol);
        if (GELF_ST_TYPE(scan.symbol.st_info) == STT_GNU_IFUNC && *scan.name)
            vec_push(indirect, symbol);
    }
    drop_unnamed(table, first);
}

void elf_symbols_add_variables(const ElfFile *file, SymbolTable *table) {
    for (SymbolScan scan = {.file = file}; scan_next(&scan);) {
        uint64_t start = scan.symbol.st_value, end = start + scan.symbol.st_size;
        if (GELF_ST_TYPE(scan.symbol.st_info) == STT_OBJECT && end > start && *scan.name)
            vec_push(table, (Symbol){start, end, scan.name, .binding = binding_of(&scan.symbol),
                                     .sized = true});
    }
}

uint64_t elf_symbols_value(const ElfFile *file, const char *name) {
    for (SymbolScan scan = {.file = file}; scan_next(&scan);)
        if (*scan.name && g_str_equal(scan.name, name))
            return scan.symbol.st_value;
    return 0;
}
