#include "decoder/disassembly/extents.h"

#include "decoder/disassembly/unwind_ranges.h"
#include "decoder/symbols/code.h"

void extents_clear(Extents *extents) {
    vec_clear(&extents->unwind_ranges);
}

static void keep_within(Symbol *extent, uint64_t start, uint64_t end) {
    extent->start = MAX(extent->start, start);
    extent->end = MIN(extent->end, end);
}

static void avoid_all(Symbol *extent, uint64_t address, const SymbolTable *table) {
    for (uint32_t i = 0; i < table->count; i++)
        extent_avoid(extent, address, table->at[i].start, table->at[i].end);
}

/* Many linkers put read-only data in the code's segment. False if the sections show it to be that.
 */
static bool keep_within_section(Symbol *extent, uint64_t address, const ElfFile *file) {
    bool has_sections = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        has_sections = true;
        if (address - header.sh_addr < header.sh_size) {
            keep_within(extent, header.sh_addr, header.sh_addr + header.sh_size);
            return true;
        }
    }
    return !has_sections;
}

static void find_unnamed(Extents *self, uint64_t address, Symbol *extent) {
    const ElfFile *file = binary_code_file(self->binary);
    if (!self->has_read) {
        unwind_ranges_add(file, &self->unwind_ranges);
        symbol_table_finish(&self->unwind_ranges);
    }
    self->has_read = true;
    const Symbol *range = symbol_table_find(&self->unwind_ranges, address);
    if (range) {
        keep_within(extent, range->start, range->end);
        return;
    }
    avoid_all(extent, address, &self->unwind_ranges);
    avoid_all(extent, address, binary_symbols(self->binary));
}

static bool contains(const Symbol *extent, uint64_t address) {
    return address >= extent->start && address < extent->end;
}

bool extents_find(Extents *extents, uint64_t address, Symbol *extent) {
    Code code = code_around(extents->binary, address);
    *extent = (Symbol){code.start, code.start + cursor_left(&code.bytes)};
    if (!contains(extent, address) ||
        !keep_within_section(extent, address, binary_code_file(extents->binary)))
        return false;
    const Symbol *symbol = binary_symbol(extents->binary, address);
    if (symbol) {
        keep_within(extent, symbol->start, symbol->end);
        extent->name = symbol->name;
    } else {
        find_unnamed(extents, address, extent);
    }
    return contains(extent, address); /* a damaged file's ranges may wrap around */
}
