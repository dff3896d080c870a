#include "decoder/symbols/dwarf/lines.h"

typedef struct {
    uint64_t address;
    uint32_t file, line;
} Row;

typedef struct {
    const LineTable *table;
    Probes probes;
    Cursor in;
    Row row, previous;
    Probe *next; /* the first probe that this sequence has not passed; NULL before its first row */
} LineMachine;

static const Row first_row = {.file = 1, .line = 1};

/* Each sequence is handled separately, because a discarded function's may overlap real code. */
static inline void emit_row(LineMachine *self) {
    if (G_UNLIKELY(!self->next))
        self->next = dwarf_file_has_code_at(self->table->unit->file, self->row.address)
                         ? probes_from(self->probes, self->row.address)
                         : self->probes.end;
    for (; self->next < self->probes.end && self->next->address < self->row.address; self->next++) {
        if (self->next->has_line)
            continue;
        self->next->has_line = true;
        self->next->file = self->previous.file;
        self->next->line = self->previous.line;
    }
    self->previous = self->row;
}

static void advance(LineMachine *self, uint64_t instructions) {
    self->row.address += instructions * self->table->instruction_size;
}

static void run_extended(LineMachine *self) {
    Cursor operation = cursor_take(&self->in, cursor_varint(&self->in));
    uint8_t opcode = cursor_u8(&operation);
    if (opcode == DW_LNE_end_sequence) {
        emit_row(self);
        self->row = first_row;
        self->next = NULL;
    } else if (opcode == DW_LNE_set_address) {
        self->row.address = cursor_sized(&operation, MIN(cursor_left(&operation), 8));
    }
}

static void run_standard(LineMachine *self, uint8_t opcode) {
    const LineTable *table = self->table;
    switch (opcode) {
    case DW_LNS_copy:
        emit_row(self);
        break;
    case DW_LNS_advance_pc:
        advance(self, cursor_varint(&self->in));
        break;
    case DW_LNS_advance_line:
        self->row.line += (uint32_t)cursor_signed_varint(&self->in);
        break;
    case DW_LNS_set_file:
        self->row.file = (uint32_t)cursor_varint(&self->in);
        break;
    case DW_LNS_const_add_pc:
        advance(self, (UINT8_MAX - table->opcode_base) / table->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        self->row.address += cursor_u16(&self->in);
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts.at[opcode - 1]; i++)
            cursor_varint(&self->in);
    }
}

void line_table_find_lines(const LineTable *table, Probes probes) {
    LineMachine self = {table, probes, table->program, first_row};
    while (cursor_left(&self.in)) {
        uint8_t opcode = *self.in.at++;
        if (opcode >= table->opcode_base) {
            uint8_t special = opcode - table->opcode_base;
            advance(&self, special / table->line_range);
            self.row.line += (uint32_t)(table->line_base + special % table->line_range);
            emit_row(&self);
        } else if (opcode) {
            run_standard(&self, opcode);
        } else {
            run_extended(&self);
        }
    }
}
