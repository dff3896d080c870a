#include "decoder/symbols/dwarf/symbol_lookup.h"

#include "decoder/symbols/elf/elf_symbols.h"

const Symbol *symbol_starting_at(SymbolLookup *lookup, uint64_t address) {
    const Symbol *symbol = lookup ? lookup->find(lookup, address) : NULL;
    return symbol && symbol->start == address ? symbol : NULL;
}

static const Symbol *find_in_file(SymbolLookup *lookup, uint64_t address) {
    FileSymbols *self = (FileSymbols *)lookup;
    if (self->unread) {
        SymbolTable indirect = {0};
        elf_symbols_add(self->unread, self->unread, &self->table, &indirect);
        symbol_table_finish(&self->table);
        vec_clear(&indirect);
        self->unread = NULL;
    }
    return symbol_table_find(&self->table, address);
}

FileSymbols file_symbols(const ElfFile *file) {
    return (FileSymbols){{find_in_file}, file};
}

void file_symbols_clear(FileSymbols *symbols) {
    vec_clear(&symbols->table);
}
