#include "decoder/symbols/dwarf/form.h"

uint64_t cursor_sized(Cursor *in, unsigned size) {
    if (size == 4)
        return cursor_u32(in);
    if (size == 8)
        return cursor_u64(in);
    Cursor field = cursor_take(in, size);
    uint64_t value = 0;
    for (size_t i = 0, count = cursor_left(&field); i < count; i++)
        value = value << 8 | field.at[in->big_endian ? i : count - 1 - i];
    return value;
}

Cursor cursor_take_table(Cursor *in, uint8_t *offset_size) {
    uint64_t size = cursor_u32(in);
    *offset_size = size == UINT32_MAX ? 8 : 4;
    return cursor_take(in, size == UINT32_MAX ? cursor_u64(in) : size);
}

int form_size(uint32_t form, Encoding encoding) {
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return encoding.address_size;
    case DW_FORM_ref_addr:
        return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return encoding.offset_size;
    default:
        return VARIABLE_SIZE;
    }
}

static const char *read_text(Cursor *in) {
    Cursor text = cursor_text(in);
    if (text.end == in->at) /* it has no NUL */
        cursor_fail(in);
    return in->failed ? NULL : (const char *)text.at;
}

static uint64_t read_variable(Cursor *in, uint32_t form) {
    switch (form) {
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return cursor_varint(in);
    case DW_FORM_sdata:
        return (uint64_t)cursor_signed_varint(in);
    case DW_FORM_block:
    case DW_FORM_exprloc:
        cursor_skip(in, cursor_varint(in));
        return 0;
    case DW_FORM_block1:
        cursor_skip(in, cursor_u8(in));
        return 0;
    case DW_FORM_block2:
        cursor_skip(in, cursor_u16(in));
        return 0;
    case DW_FORM_block4:
        cursor_skip(in, cursor_u32(in));
        return 0;
    default:
        cursor_fail(in);
        return 0;
    }
}

Value form_read(Cursor *in, uint32_t form, Encoding encoding) {
    if (form == DW_FORM_indirect)
        form = (uint32_t)cursor_varint(in);
    if (form == DW_FORM_string)
        return (Value){.text = read_text(in), .form = form};
    int size = form_size(form, encoding);
    uint64_t number = size == VARIABLE_SIZE ? read_variable(in, form) : cursor_sized(in, size);
    return (Value){.number = number, .form = form};
}
