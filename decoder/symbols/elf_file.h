/* One ELF file, of any class and byte order, read through libelf. */
#pragma once

#include <gelf.h>

#include "decoder/symbols/build_id.h"
#include "decoder/symbols/symbol_table.h"

typedef struct {
    uint64_t offset, address, size;
} Segment;

typedef struct {
    Elf *elf;
    GElf_Ehdr header;
    BuildId build_id;
    const char *debug_link; /* the name of its debug file, or NULL */
    uint32_t debug_link_crc;
    Vec(Segment) code;   /* its executable segments */
    bool has_code;       /* false in a separate debug file, whose segments hold nothing */
    bool has_symbols;    /* a full symbol table, beyond the dynamic one */
    bool has_debug_info; /* DWARF */
} ElfFile;

/* Closes `fd`. NULL if it is no ELF file. */
ElfFile *elf_file_open(int fd);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* The section of that name, if it has contents here. */
Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header);

/* The checksum by which a debug link knows its file. */
uint32_t elf_file_crc(const ElfFile *file);

/* Adds the symbols of its code. Their names live as long as the file. */
void elf_file_add_symbols(const ElfFile *file, SymbolTable *table);

/* The value of the symbol with that name, or 0. */
uint64_t elf_file_symbol_value(const ElfFile *file, const char *name);
