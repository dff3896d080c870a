#include "decoder/symbols/elf/relocate.h"

#define FAR_AWAY (1ULL << 48)

typedef struct {
    uint16_t machine;
    uint32_t absolute32, absolute64;
} RelocationTypes;

static const RelocationTypes known_types[] = {
    {EM_X86_64, R_X86_64_32, R_X86_64_64},
    {EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64},
    {EM_PPC64, R_PPC64_ADDR32, R_PPC64_ADDR64},
    {EM_S390, R_390_32, R_390_64},
};

typedef struct {
    const ElfFile *file;
    const RelocationTypes *types;
    size_t text; /* the index of .text */
    uint8_t *bytes;
    size_t size;
} Relocator;

static uint64_t symbol_address(const Relocator *self, const GElf_Sym *symbol) {
    GElf_Shdr section_header;
    bool is_elsewhere =
        symbol->st_shndx != self->text &&
        (!gelf_getshdr(elf_getscn(self->file->elf, symbol->st_shndx), &section_header) ||
         section_header.sh_flags & SHF_ALLOC);
    return symbol->st_value + (is_elsewhere ? FAR_AWAY : 0);
}

static void store(const Relocator *self, uint64_t offset, uint64_t value, unsigned width) {
    if (offset > self->size || width > self->size - offset)
        return;
    bool big_endian = elf_file_is_big_endian(self->file);
    for (unsigned i = 0; i < width; i++, value >>= 8)
        self->bytes[offset + (big_endian ? width - 1 - i : i)] = (uint8_t)value;
}

static void apply_table(const Relocator *self, Elf_Data *table, Elf_Data *symbols) {
    GElf_Rela row;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(table, i, &row); i++) {
        uint64_t type = GELF_R_TYPE(row.r_info);
        bool wide = type == self->types->absolute64;
        if ((wide || type == self->types->absolute32) &&
            gelf_getsym(symbols, (int)GELF_R_SYM(row.r_info), &symbol))
            store(self, row.r_offset, symbol_address(self, &symbol) + (uint64_t)row.r_addend,
                  wide ? 8 : 4);
    }
}

bool relocate_section(const ElfFile *file, Elf_Scn *section, uint8_t *bytes, size_t size) {
    Relocator self = {.file = file, .size = size};
    self.bytes = bytes;
    for (size_t i = 0; i < G_N_ELEMENTS(known_types); i++)
        if (known_types[i].machine == file->header.e_machine)
            self.types = &known_types[i];
    if (!self.types || file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    GElf_Shdr header;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(file->elf, each));)
        if (gelf_getshdr(each, &header) && elf_file_is_mapped_code(file, &header))
            self.text = elf_ndxscn(each);
    for (Elf_Scn *each = NULL; (each = elf_nextscn(file->elf, each));)
        if (gelf_getshdr(each, &header) && header.sh_type == SHT_RELA &&
            header.sh_info == elf_ndxscn(section))
            apply_table(&self, elf_getdata(each, NULL),
                        elf_getdata(elf_getscn(file->elf, header.sh_link), NULL));
    return true;
}
