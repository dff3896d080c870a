#include "decoder/symbols/dwarf/ranges.h"

static void add(const Unit *unit, uint64_t start, uint64_t end, Ranges *out) {
    if (start < end && dwarf_file_has_code_at(unit->file, start))
        vec_push(out, (Range){start, end});
}

/* Before DWARF 5. */
static void read_pairs(const Unit *unit, uint64_t offset, Ranges *out) {
    Cursor in = dwarf_file_bytes(unit->file, DEBUG_RANGES, offset);
    unsigned size = unit->encoding.address_size;
    uint64_t base = unit->base_address, sets_base = size == 4 ? UINT32_MAX : UINT64_MAX;
    for (;;) {
        uint64_t start = cursor_sized(&in, size), end = cursor_sized(&in, size);
        if (in.failed || (!start && !end))
            return;
        if (start == sets_base)
            base = end;
        else if (!base || dwarf_file_has_code_at(unit->file, base))
            add(unit, base + start, base + end, out);
    }
}

static uint64_t read_address(const Unit *unit, Cursor *in, bool is_index) {
    uint64_t address = 0;
    unit_address(unit, form_read(in, is_index ? DW_FORM_addrx : DW_FORM_addr, unit->encoding),
                 &address);
    return address;
}

static void read_list(const Unit *unit, uint64_t offset, Ranges *out) {
    Cursor in = dwarf_file_bytes(unit->file, DEBUG_RNGLISTS, offset);
    uint64_t base = unit->base_address;
    bool discarded = false;
    for (;;) {
        uint8_t kind = cursor_u8(&in);
        uint64_t start = 0, end = 0;
        switch (kind) {
        case DW_RLE_base_address:
        case DW_RLE_base_addressx:
            base = read_address(unit, &in, kind == DW_RLE_base_addressx);
            discarded = !dwarf_file_has_code_at(unit->file, base);
            break;
        case DW_RLE_offset_pair:
            start = base + cursor_varint(&in);
            end = base + cursor_varint(&in);
            end = discarded ? start : end;
            break;
        case DW_RLE_start_end:
        case DW_RLE_startx_endx:
            start = read_address(unit, &in, kind == DW_RLE_startx_endx);
            end = read_address(unit, &in, kind == DW_RLE_startx_endx);
            break;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            start = read_address(unit, &in, kind == DW_RLE_startx_length);
            end = start + cursor_varint(&in);
            break;
        default:
            return;
        }
        add(unit, start, end, out);
    }
}

static uint64_t list_offset(const Unit *unit, Value list) {
    if (list.form != DW_FORM_rnglistx)
        return list.number;
    uint64_t row = unit_table_row(unit, DEBUG_RNGLISTS, unit->ranges_base, list.number,
                                  unit->encoding.offset_size);
    return row == UINT64_MAX ? row : unit->ranges_base + row;
}

void entry_ranges(const Entry *entry, Ranges *out) {
    const Unit *unit = entry->ref.unit;
    Value list = entry->fields[FIELD_RANGES], high = entry->fields[FIELD_HIGH_PC];
    uint64_t start = 0, end = 0;
    out->count = 0;
    if (list.form && unit->encoding.version >= 5)
        read_list(unit, list_offset(unit, list), out);
    else if (list.form)
        read_pairs(unit, list.number, out);
    else if (high.form && unit_address(unit, entry->fields[FIELD_LOW_PC], &start))
        add(unit, start, unit_address(unit, high, &end) ? end : start + high.number, out);
}
