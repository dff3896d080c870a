/* Whether two ELF files with one build-id can be copies of one build. Tools that strip, split,
 * compress or rewrite paths only remove or repack what the linker wrote. So only what both files
 * have is compared, and a part that cannot be read is ignored.
 *
 * Returns a description of the first difference, for the caller to free, or NULL. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"

char *elf_contradiction(const ElfFile *a, const ElfFile *b);
