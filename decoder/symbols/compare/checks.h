/* The checks behind elf_contradiction. Each returns a description of the first difference, for the
 * caller to free, or NULL. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"

char *compare_code(const ElfFile *a, const ElfFile *b);
char *compare_symbols(const ElfFile *a, const ElfFile *b);
char *compare_dwarf(const ElfFile *a, const ElfFile *b);
