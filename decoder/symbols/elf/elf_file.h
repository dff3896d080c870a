/* One ELF file, of any class and byte order, read through libelf. */
#pragma once

#include <gelf.h>

#include "decoder/base/vec.h"
#include "decoder/symbols/elf/build_id.h"

typedef struct {
    uint64_t offset, address, size;
} Segment;

typedef struct {
    Elf *elf;
    int fd; /* for finding its index and mapping its DWARF; -1 once it is closed */
    GElf_Ehdr header;
    BuildId build_id;
    const char *debug_link; /* the name of its debug file, or NULL */
    uint32_t debug_link_crc;
    Vec(Segment) code;    /* its executable segments */
    Segment loaded;       /* the addresses from its first loadable segment to the end of its last */
    bool has_bss_in_code; /* a code segment is longer in memory than in the file */
    bool has_code;        /* false in a separate debug file, whose segments hold nothing */
    bool has_symbols;     /* a full symbol table, beyond the dynamic one */
    bool has_debug_info;  /* DWARF */
    GString *image;       /* its bytes, if they are not mapped */
} ElfFile;

/* Takes ownership of `fd`. NULL if it is not an ELF file. */
ElfFile *elf_file_open(int fd);

/* The same for bytes in memory. Takes ownership of `image`. */
ElfFile *elf_file_from_memory(GString *image);

void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* The section of that name, if it has contents here. */
Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header);

const char *elf_file_section_name(const ElfFile *file, const GElf_Shdr *header);

/* Whether addresses can fall in that section. A kernel module's sections all start at 0, and only
 * its text is mapped. */
bool elf_file_is_mapped_code(const ElfFile *file, const GElf_Shdr *header);

static inline bool elf_file_is_big_endian(const ElfFile *file) {
    return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

size_t elf_file_size(const ElfFile *file);

/* Empty if the range is not all in the file. */
Cursor elf_file_bytes(const ElfFile *file, uint64_t offset, uint64_t size);

/* The section of that name, as the file stores it. Empty if it has no contents here. */
Cursor elf_file_section_bytes(const ElfFile *file, const char *name);

/* What is loaded at `address`, to the end of its section. Empty if the file does not hold that. */
Cursor elf_file_bytes_at(const ElfFile *file, uint64_t address);

/* The checksum that a debug link uses to identify its file. */
uint32_t elf_file_crc(const ElfFile *file);
