#include "decoder/symbols/dwarf/unit_index.h"

#include "decoder/symbols/dwarf/ranges.h"

static void claim(Probes probes, Range range, uint32_t unit) {
    Probes hit = probes_between(probes, range.start, range.end);
    for (Probe *probe = hit.at; probe < hit.end; probe++)
        probe->unit = MIN(probe->unit, unit);
}

/* Returns the unit that the table describes, or NO_INDEX. */
static uint32_t read_arange_table(DwarfFile *file, Cursor *tables, Probes probes) {
    const uint8_t *start = tables->at;
    uint8_t offset_size = 0;
    Cursor in = cursor_take_table(tables, &offset_size);
    uint16_t version = cursor_u16(&in);
    const Unit *unit = dwarf_file_unit_at(file, cursor_sized(&in, offset_size));
    uint8_t size = cursor_u8(&in), segment_size = cursor_u8(&in);
    if (version != 2 || !unit || size != unit->encoding.address_size || segment_size)
        return NO_INDEX;
    uint32_t index = (uint32_t)(unit - file->units.at);
    size_t row_size = 2 * (size_t)size;
    cursor_skip(&in, (size_t)(start - in.at) & (row_size - 1));
    while (cursor_left(&in) >= row_size) {
        uint64_t address = cursor_sized(&in, size), length = cursor_sized(&in, size);
        if (dwarf_file_has_code_at(file, address))
            claim(probes, (Range){address, address + length}, index);
    }
    return index;
}

/* The highest unit that has claimed a probe; later units cannot win any. NO_INDEX if some probe is
 * unclaimed. */
static uint32_t last_claimant(Probes probes) {
    uint32_t last = 0;
    for (const Probe *probe = probes.at; probe < probes.end; probe++)
        last = MAX(last, probe->unit);
    return last;
}

static void search_unlisted_units(DwarfFile *file, const bool *listed, Probes probes) {
    Ranges ranges = {0};
    Entry root;
    for (uint32_t i = 0, last = last_claimant(probes); i < MIN(last, file->units.count); i++) {
        Unit *unit = &file->units.at[i];
        if (listed[i] || !unit->may_have_code || !unit_open(unit, &root))
            continue;
        entry_ranges(&root, &ranges);
        for (uint32_t k = 0; k < ranges.count; k++)
            claim(probes, ranges.at[k], i);
    }
    vec_clear(&ranges);
}

/* .debug_aranges is the quick way, but clang writes none, and a program may mix compilers. */
void find_units(DwarfFile *file, Probes probes) {
    g_autofree bool *listed = g_new0(bool, file->units.count + 1);
    for (Cursor tables = dwarf_file_bytes(file, DEBUG_ARANGES, 0); cursor_left(&tables);) {
        uint32_t unit = read_arange_table(file, &tables, probes);
        if (unit != NO_INDEX)
            listed[unit] = true;
    }
    search_unlisted_units(file, listed, probes);
}
