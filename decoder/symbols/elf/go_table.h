/* The table of functions that Go's runtime reads, which no stripping removes. It has their names
 * and frame sizes, and marks those at which a stack begins or is switched; Go's DWARF rules do not,
 * and unwind past them into garbage. Go 1.18 and later. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/symbols/cfi/rule.h"
#include "decoder/symbols/elf/elf_file.h"
#include "decoder/symbols/elf/symbol_table.h"

/* Points into its file. In a zeroed one there are no functions. */
typedef struct {
    uint64_t text; /* the address that entries count from */
    uint32_t count;
    uint8_t flags_at; /* in a function's description */
    Cursor names, frame_sizes, functions;
} GoTable;

/* Empty if `file` is NULL or no Go program. */
GoTable go_table_read(const ElfFile *file);

void go_table_add_symbols(const GoTable *table, SymbolTable *symbols);

/* The caller owns the result. NULL if the table leaves this address to DWARF. */
FrameRule *go_table_rule(const GoTable *table, const Arch *arch, uint64_t address);
