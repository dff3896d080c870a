/* A kernel module is not linked, so its DWARF means nothing until its relocations are applied. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"

/* A kernel module is not linked, so its DWARF needs relocating. This patches `bytes`, the contents
 * of `section`, as if .text were at 0 and all other code far away. False for an unsupported
 * architecture. */
bool relocate_section(const ElfFile *file, Elf_Scn *section, uint8_t *bytes, size_t size);
