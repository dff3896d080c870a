#include "decoder/symbols/elf/eh_frame.h"

#include <dwarf.h>

#include "decoder/base/varint.h"

enum {
    INDEX_ROW_SIZE = 8,
    USUAL_ENCODING = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
    OPERAND_BITS = 0x3f, /* of the three instructions that hold an operand in their first byte */
    MAX_REMEMBERED = 4,
    MAX_OPERATIONS = 16,
};

EhFrame eh_frame_of(const ElfFile *file) {
    GElf_Shdr index, entries;
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64 || elf_file_is_big_endian(file) ||
        !elf_file_section(file, ".eh_frame_hdr", &index) ||
        !elf_file_section(file, ".eh_frame", &entries))
        return (EhFrame){cursor_over("", 0, false), cursor_over("", 0, false)};
    return (EhFrame){elf_file_bytes(file, index.sh_offset, index.sh_size),
                     elf_file_bytes(file, entries.sh_offset, entries.sh_size), index.sh_addr,
                     entries.sh_addr};
}

static uint64_t relative_to(uint64_t base, uint32_t offset) {
    return base + (uint64_t)(int64_t)(int32_t)offset;
}

/* The offset of the last entry that starts at or before the address. */
static bool find_entry(const EhFrame *sections, uint64_t address, uint64_t *offset) {
    Cursor in = sections->index;
    /* A version, and the encodings of a pointer to the entries, of the count and of the rows. */
    static const uint8_t usual[] = {1, USUAL_ENCODING, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    bool is_usual = memcmp(cursor_field(&in, sizeof usual), usual, sizeof usual) == 0;
    cursor_skip(&in, 4);
    size_t count = cursor_u32(&in);
    const uint8_t *row = cursor_take_array(&in, count, INDEX_ROW_SIZE).at;
    if (!is_usual || in.failed || !count)
        return false;
    for (; count > 1; count -= count / 2) {
        const uint8_t *middle = row + count / 2 * INDEX_ROW_SIZE;
        row =
            relative_to(sections->index_address, load_u32(middle, false)) <= address ? middle : row;
    }
    *offset =
        relative_to(sections->index_address, load_u32(row + 4, false)) - sections->entries_address;
    return true;
}

/* What follows the length of the entry at that offset. */
static Cursor entry_at(const EhFrame *sections, uint64_t offset) {
    Cursor in = sections->entries;
    cursor_skip(&in, offset);
    return cursor_take(&in, cursor_u32(&in));
}

/* A common information entry (CIE). */
typedef struct {
    uint64_t code_unit, data_unit, return_column;
    Cursor instructions;
} Common;

static bool read_common(Cursor in, Common *common) {
    if (cursor_u32(&in) != 0 || cursor_u8(&in) != 1)
        return false;
    Cursor letters = cursor_text(&in);
    common->code_unit = cursor_varint(&in);
    common->data_unit = (uint64_t)cursor_signed_varint(&in);
    common->return_column = cursor_u8(&in);
    Cursor data = cursor_take(&in, cursor_varint(&in));
    common->instructions = in;
    /* The last letter says how addresses are encoded. The others are for exceptions. */
    bool is_usual = (cursor_left(&letters) == 2 && cursor_starts_with(letters, "zR")) ||
                    (cursor_left(&letters) == 4 && cursor_starts_with(letters, "zPLR"));
    return is_usual && !in.failed && cursor_left(&data) && data.end[-1] == USUAL_ENCODING &&
           common->return_column < LINK_SLOT;
}

/* The rules at one address. */
typedef struct {
    uint64_t cfa_register, cfa_offset;
    Cursor cfa_expression; /* which counts unless it is empty */
    uint32_t is_saved;     /* a bit for each register */
    int32_t saved_at[LINK_SLOT];
} Row;

typedef struct {
    const Arch *arch;
    Common common;
    uint64_t bytes_left; /* of code, up to the address */
    bool has_arrived, is_outermost;
    Row row, initial;
    unsigned remembered_count;
    Row remembered[MAX_REMEMBERED];
} Machine;

static bool advance(Machine *self, uint64_t units) {
    uint64_t bytes = units * self->common.code_unit;
    self->has_arrived = bytes > self->bytes_left;
    self->bytes_left -= bytes;
    return true;
}

/* A walk tracks no register with a higher number. */
static bool save(Machine *self, uint64_t number, uint64_t units) {
    int64_t offset = (int64_t)(units * self->common.data_unit);
    if (number < LINK_SLOT) {
        self->row.is_saved |= UINT32_C(1) << number;
        self->row.saved_at[number] = (int32_t)offset;
    }
    return offset == (int32_t)offset;
}

static bool restore(Machine *self, uint64_t number) {
    if (number < LINK_SLOT) {
        uint32_t bit = UINT32_C(1) << number;
        self->row.is_saved = (self->row.is_saved & ~bit) | (self->initial.is_saved & bit);
        self->row.saved_at[number] = self->initial.saved_at[number];
    }
    return true;
}

static bool remember(Machine *self) {
    if (self->remembered_count == MAX_REMEMBERED)
        return false;
    self->remembered[self->remembered_count++] = self->row;
    return true;
}

static bool recall(Machine *self) {
    if (!self->remembered_count)
        return false;
    self->row = self->remembered[--self->remembered_count];
    return true;
}

static bool is_only_padding(Cursor rest) {
    while (cursor_left(&rest))
        if (cursor_u8(&rest) != DW_CFA_nop)
            return false;
    return true;
}

/* False for an instruction that is left to libdw. */
static bool execute(Machine *self, Cursor *in) {
    uint8_t code = cursor_u8(in), operand = code & OPERAND_BITS;
    uint64_t number = 0;
    switch (code > OPERAND_BITS ? code - operand : code) {
    case DW_CFA_advance_loc:
        return advance(self, operand);
    case DW_CFA_advance_loc1:
        return advance(self, cursor_u8(in));
    case DW_CFA_advance_loc2:
        return advance(self, cursor_u16(in));
    case DW_CFA_advance_loc4:
        return advance(self, cursor_u32(in));
    case DW_CFA_offset:
        return save(self, operand, cursor_varint(in));
    case DW_CFA_offset_extended:
        number = cursor_varint(in);
        return save(self, number, cursor_varint(in));
    case DW_CFA_restore:
        return restore(self, operand);
    case DW_CFA_restore_extended:
        return restore(self, cursor_varint(in));
    case DW_CFA_remember_state:
        return remember(self);
    case DW_CFA_restore_state:
        return recall(self);
    case DW_CFA_undefined: /* start-up code says so of its return address, once and for all */
        self->is_outermost = true;
        return cursor_varint(in) == self->common.return_column && is_only_padding(*in);
    case DW_CFA_def_cfa_expression: /* likewise in a PLT */
        self->row.cfa_expression = cursor_take(in, cursor_varint(in));
        return cursor_left(&self->row.cfa_expression) && is_only_padding(*in);
    case DW_CFA_def_cfa:
        self->row.cfa_register = cursor_varint(in);
        self->row.cfa_offset = cursor_varint(in);
        return true;
    case DW_CFA_def_cfa_register:
        self->row.cfa_register = cursor_varint(in);
        return true;
    case DW_CFA_def_cfa_offset:
        self->row.cfa_offset = cursor_varint(in);
        return true;
    case DW_CFA_GNU_args_size:
        cursor_varint(in);
        return true;
    case DW_CFA_AARCH64_negate_ra_state: /* a walk clears signatures anyway */
        return self->arch == &arch_aarch64;
    default:
        return code == DW_CFA_nop;
    }
}

static bool run(Machine *self, Cursor instructions) {
    while (cursor_left(&instructions) && !self->has_arrived)
        if (!execute(self, &instructions))
            return false;
    return !instructions.failed;
}

/* Reads the operations that linkers write for a PLT. */
static bool read_expression(Cursor in, Recovery *recovery) {
    Dwarf_Op ops[MAX_OPERATIONS] = {0};
    uint8_t count = 0;
    for (; cursor_left(&in); count++) {
        uint8_t atom = cursor_u8(&in);
        bool is_register = atom >= DW_OP_breg0 && atom <= DW_OP_breg31;
        bool is_bare = (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) || atom == DW_OP_and ||
                       atom == DW_OP_ge || atom == DW_OP_shl || atom == DW_OP_plus;
        if (count == MAX_OPERATIONS || (!is_register && !is_bare))
            return false;
        ops[count] = (Dwarf_Op){atom, is_register ? (Dwarf_Word)cursor_signed_varint(&in) : 0};
    }
    if (!in.failed)
        *recovery = (Recovery){RECOVER_EXPRESSION, .op_count = count,
                               .ops = g_memdup2(ops, count * sizeof *ops)};
    return !in.failed;
}

static FrameRule *rule_of(const Machine *self) {
    const Row *row = &self->row;
    const Arch *arch = self->arch;
    uint64_t column = self->common.return_column;
    FrameRule head = {.return_address = {RECOVER_SAVED_AT, .offset = row->saved_at[column]}};
    uint32_t is_saved = row->is_saved;
    if (self->is_outermost) {
        head.return_address = (Recovery){RECOVER_UNDEFINED};
        is_saved &= ~(UINT32_C(1) << column);
    } else if (!(is_saved >> column & 1)) {
        return NULL;
    }
    Recovery registers[LINK_SLOT];
    for (; is_saved; is_saved &= is_saved - 1) {
        uint8_t number = (uint8_t)__builtin_ctz(is_saved);
        if (number != arch->pc_number)
            registers[head.count++] =
                (Recovery){RECOVER_SAVED_AT, number, .offset = row->saved_at[number]};
    }
    head.cfa = recovery_from_register(arch, row->cfa_register, row->cfa_offset);
    bool has_cfa = cursor_left(&row->cfa_expression)
                       ? read_expression(row->cfa_expression, &head.cfa)
                       : row->cfa_register < LINK_SLOT && row->cfa_offset <= INT32_MAX;
    return has_cfa ? frame_rule_new(&head, registers, arch) : NULL;
}

bool eh_frame_rule(const EhFrame *sections, const Arch *arch, uint64_t address, FrameRule **rule) {
    *rule = NULL;
    uint64_t offset = 0;
    if ((arch != &arch_x86_64 && arch != &arch_aarch64) || !find_entry(sections, address, &offset))
        return false;
    Cursor in = entry_at(sections, offset);
    uint64_t common_offset = offset + 4 - cursor_u32(&in);
    uint64_t start = relative_to(sections->entries_address + offset + 8, cursor_u32(&in));
    uint64_t size = cursor_u32(&in);
    cursor_skip(&in, cursor_varint(&in));
    Machine machine = {arch, .bytes_left = address - start, .row.cfa_register = NO_SLOT};
    if (in.failed || !read_common(entry_at(sections, common_offset), &machine.common))
        return false;
    if (address - start >= size)
        return true;
    if (!run(&machine, machine.common.instructions) || machine.has_arrived)
        return false;
    machine.initial = machine.row;
    bool is_final = machine.is_outermost || cursor_left(&machine.row.cfa_expression);
    *rule = (!is_final || is_only_padding(in)) && run(&machine, in) ? rule_of(&machine) : NULL;
    return *rule != NULL;
}
