/* The symbols of the module whose DWARF is being read. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"
#include "decoder/symbols/elf/symbol_table.h"

/* Embed it in an implementation. */
typedef struct SymbolLookup {
    /* The symbol that covers an address, or NULL. */
    const Symbol *(*find)(struct SymbolLookup *lookup, uint64_t address);
} SymbolLookup;

/* NULL if there is none, or `lookup` is NULL. */
const Symbol *symbol_starting_at(SymbolLookup *lookup, uint64_t address);

/* One file's symbols, read when the first is looked up. */
typedef struct {
    SymbolLookup lookup;
    const ElfFile *unread;
    SymbolTable table;
} FileSymbols;

/* Borrows `file`. */
FileSymbols file_symbols(const ElfFile *file);
void file_symbols_clear(FileSymbols *symbols);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileSymbols, file_symbols_clear)
