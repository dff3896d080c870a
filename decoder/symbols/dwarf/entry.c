#include "decoder/symbols/dwarf/entry.h"

void entry_skip(const Unit *unit, const Abbrev *layout, Cursor *in) {
    if (layout->size != VARIABLE_SIZE) {
        cursor_skip(in, layout->size);
        return;
    }
    const AttributeLayout *attributes = unit->abbrevs->attributes.at + layout->first_attribute;
    for (uint32_t i = 0; i < layout->attribute_count; i++) {
        if (attributes[i].size == VARIABLE_SIZE)
            form_read(in, attributes[i].form, unit->encoding);
        else
            cursor_skip(in, attributes[i].size);
    }
}

void entry_read(EntryRef ref, const Abbrev *layout, Cursor *in, Entry *entry) {
    *entry = (Entry){ref, layout->tag};
    for (uint32_t i = 0; i < layout->attribute_count; i++) {
        AttributeLayout attribute = ref.unit->abbrevs->attributes.at[layout->first_attribute + i];
        Value *value = &entry->fields[attribute.field];
        if (attribute.size == VARIABLE_SIZE)
            *value = form_read(in, attribute.form, ref.unit->encoding);
        else if (attribute.field == FIELD_OTHER)
            cursor_skip(in, attribute.size);
        else
            *value = (Value){.number = attribute.size ? cursor_sized(in, attribute.size)
                                                      : attribute.constant,
                             .form = attribute.form};
    }
}

static bool read_at(EntryRef ref, Entry *entry) {
    Cursor in = ref.unit->entries;
    in.at = ref.unit->start;
    cursor_skip(&in, ref.offset);
    const Abbrev *layout = entry_layout(ref.unit, &in);
    if (layout)
        entry_read(ref, layout, &in, entry);
    return layout && !in.failed;
}

static uint64_t base_from(Value value) {
    return value.form ? value.number : UINT64_MAX;
}

bool unit_open(Unit *unit, Entry *root) {
    dwarf_file_visit(unit);
    unit->abbrevs = dwarf_file_abbrevs(unit->file, unit);
    if (!read_at((EntryRef){unit, (uint32_t)(unit->entries.at - unit->start)}, root))
        return false;
    if (root->fields[FIELD_DWO_ID].form)
        unit->dwo_id = root->fields[FIELD_DWO_ID].number;
    if (unit->file->is_split)
        return true; /* split_unit_open sets the rest */
    unit->strings_base = base_from(root->fields[FIELD_STRINGS_BASE]);
    unit->addresses_base = base_from(root->fields[FIELD_ADDRESSES_BASE]);
    unit->ranges_base = base_from(root->fields[FIELD_RANGES_BASE]);
    unit_address(unit, root->fields[FIELD_LOW_PC], &unit->base_address);
    return true;
}

bool entry_at(EntryRef ref, Entry *entry) {
    return ref.unit && (ref.unit->abbrevs || unit_open(ref.unit, entry)) && read_at(ref, entry);
}

static EntryRef ref_in_file(DwarfFile *file, uint64_t offset) {
    Unit *unit = file ? dwarf_file_unit_at(file, offset) : NULL;
    if (!unit)
        return (EntryRef){0};
    return (EntryRef){unit,
                      (uint32_t)(dwarf_file_bytes(file, DEBUG_INFO, offset).at - unit->start)};
}

EntryRef entry_origin(const Entry *entry) {
    Unit *unit = entry->ref.unit;
    Value value = entry->fields[FIELD_ORIGIN];
    switch (value.form) {
    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
    case DW_FORM_ref_udata:
        return (EntryRef){unit, (uint32_t)MIN(value.number, UINT32_MAX)};
    case DW_FORM_ref_addr:
        return ref_in_file(unit->file, value.number);
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
        return ref_in_file(unit->file->supplement, value.number);
    default:
        return (EntryRef){0};
    }
}

uint64_t unit_table_row(const Unit *unit, DebugSection section, uint64_t base, uint64_t index,
                        unsigned size) {
    Cursor in = dwarf_file_bytes(unit->file, section, base);
    cursor_take_array(&in, index, size);
    uint64_t row = cursor_sized(&in, size);
    return in.failed ? UINT64_MAX : row;
}

static const char *text_in(DwarfFile *file, DebugSection section, uint64_t offset) {
    if (!file)
        return NULL;
    Cursor rest = dwarf_file_bytes(file, section, offset);
    return cursor_left(&rest) && rest.end[-1] == '\0' ? (const char *)rest.at : NULL;
}

const char *unit_text(const Unit *unit, Value value) {
    switch (value.form) {
    case DW_FORM_string:
        return value.text;
    case DW_FORM_strp:
        return text_in(unit->file, DEBUG_STR, value.number);
    case DW_FORM_line_strp:
        return text_in(unit->file, DEBUG_LINE_STR, value.number);
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_strp_sup:
        return text_in(unit->file->supplement, DEBUG_STR, value.number);
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        return text_in(unit->file, DEBUG_STR,
                       unit_table_row(unit, DEBUG_STR_OFFSETS, unit->strings_base, value.number,
                                      unit->encoding.offset_size));
    default:
        return NULL;
    }
}

bool unit_address(const Unit *unit, Value value, uint64_t *address) {
    switch (value.form) {
    case DW_FORM_addr:
        *address = value.number;
        return true;
    case DW_FORM_addrx:
    case DW_FORM_addrx1:
    case DW_FORM_addrx2:
    case DW_FORM_addrx3:
    case DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
        *address = unit_table_row(unit, DEBUG_ADDR, unit->addresses_base, value.number,
                                  unit->encoding.address_size);
        return true;
    default:
        return false;
    }
}
