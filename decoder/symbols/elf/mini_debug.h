/* MiniDebugInfo: the symbols that stripping removed, as a compressed ELF file in .gnu_debugdata. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"

/* NULL if `file` has none, or it is damaged. */
ElfFile *mini_debug_open(const ElfFile *file);
