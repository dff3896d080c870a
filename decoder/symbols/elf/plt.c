#include "decoder/symbols/elf/plt.h"

#include "decoder/base/index_map.h"
#include "decoder/symbols/elf/plt_stub.h"

static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt"};

typedef struct {
    const ElfFile *file;
    const PltFormat *format;
    const SymbolTable *indirect;
    uint64_t got; /* 0 if it is not known */
    Vec(const char *) functions;
    IndexMap targets; /* a stub's target and kind to its function */
} Plt;

static const char *symbol_name(const Plt *plt, const GElf_Shdr *relocations, uint64_t index) {
    Elf *elf = plt->file->elf;
    Elf_Scn *symbols = elf_getscn(elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    return gelf_getshdr(symbols, &header) &&
                   gelf_getsym(elf_getdata(symbols, NULL), (int)index, &symbol)
               ? elf_strptr(elf, header.sh_link, symbol.st_name)
               : NULL;
}

static const char *indirect_name(const Plt *plt, const GElf_Shdr *table, const GElf_Rela *row) {
    uint64_t resolver = (uint64_t)row->r_addend;
    if (table->sh_type == SHT_REL) {
        Cursor slot = elf_file_bytes_at(plt->file, row->r_offset);
        resolver = cursor_u32(&slot);
    }
    const Symbol *symbol = symbol_table_find(plt->indirect, resolver);
    return symbol && symbol->start == resolver ? symbol->name : NULL;
}

static const char *function_of(const Plt *plt, const GElf_Shdr *table, const GElf_Rela *row) {
    uint64_t type = GELF_R_TYPE(row->r_info);
    if (type == plt->format->jump_slot || type == plt->format->global_data)
        return symbol_name(plt, table, GELF_R_SYM(row->r_info));
    return type == plt->format->indirect ? indirect_name(plt, table, row) : NULL;
}

static bool read_relocation(Elf_Data *data, const GElf_Shdr *table, int index, GElf_Rela *row) {
    GElf_Rel plain;
    if (table->sh_type == SHT_RELA)
        return gelf_getrela(data, index, row);
    if (table->sh_type != SHT_REL || !gelf_getrel(data, index, &plain))
        return false;
    *row = (GElf_Rela){plain.r_offset, plain.r_info};
    return true;
}

static void read_relocations(Plt *plt, Elf_Data *data, const GElf_Shdr *table) {
    bool is_for_plt = g_str_has_suffix(elf_file_section_name(plt->file, table), ".plt");
    GElf_Rela row;
    for (int i = 0; read_relocation(data, table, i, &row); i++) {
        const char *name = function_of(plt, table, &row);
        if (!name || !*name)
            continue;
        uint32_t function = vec_push(&plt->functions, name);
        index_map_intern(&plt->targets, row.r_offset, STUB_BY_SLOT, function);
        /* An indirect function is bound at start-up, so no stub need push its true number. */
        if (is_for_plt && GELF_R_TYPE(row.r_info) == plt->format->jump_slot)
            index_map_intern(&plt->targets, i * table->sh_entsize, STUB_BY_RELOCATION, function);
    }
}

static void read_dynamic(Plt *plt, Elf_Data *data) {
    GElf_Dyn row;
    for (int i = 0; gelf_getdyn(data, i, &row); i++)
        if (row.d_tag == DT_PLTGOT)
            plt->got = row.d_un.d_ptr;
}

static void read_targets(Plt *plt) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(plt->file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        if (header.sh_type == SHT_RELA || header.sh_type == SHT_REL)
            read_relocations(plt, elf_getdata(section, NULL), &header);
        else if (header.sh_type == SHT_DYNAMIC)
            read_dynamic(plt, elf_getdata(section, NULL));
    }
}

static const char *stub_function(const Plt *plt, Stub stub) {
    if (stub.kind == STUB_BY_GOT_OFFSET && plt->got)
        stub = (Stub){STUB_BY_SLOT, stub.size, plt->got + stub.target};
    uint32_t function = index_map_find(&plt->targets, stub.target, stub.kind);
    return function < plt->functions.count ? plt->functions.at[function] : NULL;
}

static void add_stubs(const Plt *plt, const GElf_Shdr *section, GStringChunk *names,
                      SymbolTable *table) {
    Cursor code = elf_file_bytes(plt->file, section->sh_offset, section->sh_size);
    for (uint64_t address = section->sh_addr; cursor_left(&code);) {
        Stub stub = plt->format->decode(code, address);
        const char *function = stub_function(plt, stub);
        cursor_skip(&code, stub.size);
        if (function && !code.failed) {
            g_autofree char *name = g_strconcat(function, "@plt", NULL);
            vec_push(table, (Symbol){address, address + stub.size,
                                     g_string_chunk_insert(names, name), .sized = true});
        }
        address += stub.size;
    }
}

void plt_add_symbols(const ElfFile *file, const SymbolTable *indirect, GStringChunk *names,
                     SymbolTable *table) {
    Plt plt = {file, plt_format(file->header.e_machine, file->header.e_ident[EI_CLASS]), indirect};
    if (!plt.format || file->header.e_type == ET_REL)
        return;
    read_targets(&plt);
    GElf_Shdr header;
    for (size_t i = 0; i < G_N_ELEMENTS(stub_sections); i++)
        if (elf_file_section(file, stub_sections[i], &header))
            add_stubs(&plt, &header, names, table);
    vec_clear(&plt.functions);
    index_map_clear(&plt.targets);
}

bool plt_holds(const ElfFile *file, uint64_t address) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(stub_sections); i++)
            if (g_str_equal(elf_file_section_name(file, &header), stub_sections[i]))
                return true;
    }
    return false;
}
