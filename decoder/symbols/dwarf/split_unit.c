#include "decoder/symbols/dwarf/split_unit.h"

#include "decoder/symbols/dwarf/file.h"
#include "decoder/symbols/dwarf/scopes.h"

/* A .dwp package's .debug_cu_index:
 *
 *     version, columns, rows, slots
 *     id[slots], row[slots]           a hash table, in which rows count from 1
 *     section[columns], offset[rows][columns], size[rows][columns] */

enum {
    MAX_COLUMNS = 16
};

static uint64_t cell(Cursor table, uint64_t index, unsigned size) {
    cursor_take_array(&table, index, size);
    return cursor_sized(&table, size);
}

/* 0 if there is none. */
static uint32_t find_row(Cursor ids, Cursor rows, uint32_t slots, uint64_t dwo_id) {
    uint64_t mask = slots - 1, slot = dwo_id & mask, step = (dwo_id >> 32 & mask) | 1;
    for (uint32_t tries = 0; tries < slots; tries++, slot = (slot + step) & mask) {
        uint32_t row = (uint32_t)cell(rows, slot, 4);
        if (!row || cell(ids, slot, 8) == dwo_id)
            return row;
    }
    return 0;
}

/* DEBUG_SECTION_COUNT for an unused section. */
static DebugSection section_of(uint64_t column, bool is_gnu) {
    switch (column) {
    case DW_SECT_INFO:
        return DEBUG_INFO;
    case DW_SECT_ABBREV:
        return DEBUG_ABBREV;
    case DW_SECT_STR_OFFSETS:
        return DEBUG_STR_OFFSETS;
    case DW_SECT_RNGLISTS: /* GNU gave this number to macros */
        return is_gnu ? DEBUG_SECTION_COUNT : DEBUG_RNGLISTS;
    default:
        return DEBUG_SECTION_COUNT;
    }
}

/* Narrows a .dwp package's `sections` to one unit's parts, using its .debug_cu_index. Reads version
 * 5 and GNU's version 2. False if the unit is not listed, or the index is damaged. */
static bool package_index_narrow(Cursor index, uint64_t dwo_id,
                                 Cursor sections[DEBUG_SECTION_COUNT]) {
    bool is_standard = cell(index, 0, 2) == 5, is_gnu = cursor_u32(&index) == 2;
    uint32_t columns = cursor_u32(&index), row_count = cursor_u32(&index);
    uint32_t slots = cursor_u32(&index);
    Cursor ids = cursor_take_array(&index, slots, 8), rows = cursor_take_array(&index, slots, 4);
    Cursor heading = cursor_take_array(&index, columns, 4);
    Cursor offsets = cursor_take_array(&index, (uint64_t)row_count * columns, 4);
    Cursor sizes = cursor_take_array(&index, (uint64_t)row_count * columns, 4);
    if (index.failed || !(is_standard || is_gnu) || columns > MAX_COLUMNS)
        return false;
    uint32_t row = find_row(ids, rows, slots, dwo_id);
    if (!row || row > row_count)
        return false;
    for (uint32_t column = 0; column < columns; column++) {
        DebugSection section = section_of(cell(heading, column, 4), is_gnu);
        if (section == DEBUG_SECTION_COUNT)
            continue;
        uint64_t cell_index = (uint64_t)(row - 1) * columns + column;
        Cursor whole = sections[section];
        cursor_skip(&whole, cell(offsets, cell_index, 4));
        sections[section] = cursor_take(&whole, cell(sizes, cell_index, 4));
        if (whole.failed)
            return false;
    }
    return true;
}

void split_unit_clear(SplitUnit *split) {
    g_clear_pointer(&split->parts, dwarf_file_free);
    section_clear(&split->info);
    split->unit = NULL;
}

/* Addresses need relocating, so they stay in the program, as do range lists before DWARF 5. */
static void gather_sections(DwarfFile *container, const Unit *skeleton, Cursor *parts) {
    static const DebugSection own[] = {DEBUG_ABBREV, DEBUG_STR, DEBUG_STR_OFFSETS, DEBUG_RNGLISTS};
    for (unsigned i = 0; i < DEBUG_SECTION_COUNT; i++)
        parts[i] = cursor_over(NULL, 0, false);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        parts[own[i]] = dwarf_file_bytes(container, own[i], 0);
    parts[DEBUG_ADDR] = dwarf_file_bytes(skeleton->file, DEBUG_ADDR, 0);
    if (skeleton->encoding.version < 5) {
        uint64_t base = skeleton->ranges_base == UINT64_MAX ? 0 : skeleton->ranges_base;
        parts[DEBUG_RANGES] = dwarf_file_bytes(skeleton->file, DEBUG_RANGES, base);
    }
}

/* A split unit's own tables start right after their headers, which GNU's older form lacks. */
static void set_bases(Unit *unit, const Unit *skeleton) {
    unsigned length_size = unit->encoding.offset_size == 8 ? 12 : 4;
    unit->strings_base = unit->encoding.version >= 5 ? length_size + 4 : 0;
    unit->ranges_base = length_size + 8;
    unit->addresses_base = skeleton->addresses_base;
    unit->base_address = skeleton->base_address;
}

/* Compilers hash a unit's declarations for its id, so an edit to a function's body often keeps the
 * id. If it changed the code's size, the symbols show it. */
static bool fits_symbols(Unit *unit, SymbolLookup *symbols) {
    Scopes scopes = {0};
    Bodies bodies = {0};
    bool fits = find_scopes(unit, (Probes){0}, &scopes, &bodies);
    for (uint32_t i = 0; fits && i < bodies.count; i++) {
        const Symbol *symbol = symbol_starting_at(symbols, bodies.at[i].range.start);
        fits = !symbol || !symbol->sized || symbol->end == bodies.at[i].range.end;
    }
    vec_clear(&scopes);
    vec_clear(&bodies);
    return fits;
}

static void find_unit(SplitUnit *split, const Cursor *parts, const Unit *skeleton,
                      SymbolLookup *symbols) {
    split->parts = dwarf_file_from_parts(skeleton->file, parts);
    Entry root;
    for (uint32_t i = 0; i < split->parts->units.count && !split->unit; i++) {
        Unit *unit = &split->parts->units.at[i];
        if (!unit_open(unit, &root))
            continue;
        set_bases(unit, skeleton);
        if (unit->dwo_id == skeleton->dwo_id && fits_symbols(unit, symbols))
            split->unit = unit;
    }
    if (!split->unit)
        split_unit_clear(split);
}

static bool holds_entries(const ElfFile *file, Elf_Scn *section) {
    GElf_Shdr header;
    const char *name = gelf_getshdr(section, &header) ? elf_file_section_name(file, &header) : "";
    return g_str_equal(name, ".debug_info.dwo") || g_str_equal(name, ".zdebug_info.dwo");
}

SplitUnit split_unit_open(DwarfFile *container, const Entry *skeleton, SymbolLookup *symbols) {
    const Unit *unit = skeleton->ref.unit;
    SplitUnit split = {0};
    Cursor parts[DEBUG_SECTION_COUNT], index = dwarf_file_bytes(container, DEBUG_CU_INDEX, 0);
    gather_sections(container, unit, parts);
    if (cursor_left(&index)) {
        parts[DEBUG_INFO] = dwarf_file_bytes(container, DEBUG_INFO, 0);
        if (package_index_narrow(index, unit->dwo_id, parts))
            find_unit(&split, parts, unit, symbols);
        return split;
    }
    /* With -fdebug-types-section each type has a section of the same name. */
    const ElfFile *file = container->elf;
    for (Elf_Scn *section = NULL; !split.unit && (section = elf_nextscn(file->elf, section));) {
        if (!holds_entries(file, section))
            continue;
        split.info = section_read_at(file, section, NULL);
        parts[DEBUG_INFO] = split.info.bytes;
        find_unit(&split, parts, unit, symbols);
    }
    return split;
}
