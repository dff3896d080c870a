#include "decoder/symbols/compare/compare.h"

#include "decoder/symbols/compare/checks.h"

static bool are_identical(const ElfFile *a, const ElfFile *b) {
    size_t size_a = 0, size_b = 0;
    const char *bytes_a = elf_rawfile(a->elf, &size_a), *bytes_b = elf_rawfile(b->elf, &size_b);
    return bytes_a && bytes_b && size_a == size_b && memcmp(bytes_a, bytes_b, size_a) == 0;
}

char *elf_contradiction(const ElfFile *a, const ElfFile *b) {
    if (are_identical(a, b))
        return NULL;
    const GElf_Ehdr *first = &a->header, *second = &b->header;
    if (first->e_machine != second->e_machine ||
        first->e_ident[EI_CLASS] != second->e_ident[EI_CLASS] ||
        first->e_ident[EI_DATA] != second->e_ident[EI_DATA])
        return g_strdup("they are for different architectures");
    if (first->e_type != second->e_type)
        return g_strdup("they are different types of ELF file");
    char *difference = compare_code(a, b);
    if (!difference)
        difference = compare_symbols(a, b);
    return difference ? difference : compare_dwarf(a, b);
}
