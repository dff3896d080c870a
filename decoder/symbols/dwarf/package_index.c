/*     version, columns, rows, slots
 *     id[slots], row[slots]           a hash table, in which rows count from 1
 *     section[columns], offset[rows][columns], size[rows][columns] */
#include "decoder/symbols/dwarf/package_index.h"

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

bool package_index_narrow(Cursor index, uint64_t dwo_id, Cursor sections[DEBUG_SECTION_COUNT]) {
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
