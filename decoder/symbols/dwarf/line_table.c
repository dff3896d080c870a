#include "decoder/symbols/dwarf/line_table.h"

enum {
    MD5_SIZE = 16
};

/* Before DWARF 5: the lists end with an empty name, and count from 1. */
static void read_old_lists(LineTable *table, Cursor *in, Value unit_directory) {
    Encoding encoding = table->unit->encoding;
    vec_push(&table->directories, (SourceFile){unit_directory});
    vec_push(&table->files, (SourceFile){0});
    while (cursor_left(in) && *in->at)
        vec_push(&table->directories, (SourceFile){form_read(in, DW_FORM_string, encoding)});
    cursor_skip(in, 1);
    while (cursor_left(in) && *in->at) {
        SourceFile file = {form_read(in, DW_FORM_string, encoding)};
        file.directory = cursor_varint(in);
        cursor_varint(in); /* time */
        cursor_varint(in); /* size */
        vec_push(&table->files, file);
    }
}

static SourceFile read_row(Cursor *in, Cursor columns, Encoding encoding) {
    SourceFile file = {0};
    while (cursor_left(&columns)) {
        uint64_t content = cursor_varint(&columns);
        Value value = form_read(in, (uint32_t)cursor_varint(&columns), encoding);
        if (content == DW_LNCT_path)
            file.name = value;
        else if (content == DW_LNCT_directory_index)
            file.directory = value.number;
        else if (content == DW_LNCT_MD5 && value.form == DW_FORM_data16 && !in->failed)
            file.md5 = in->at - MD5_SIZE;
    }
    return file;
}

static void read_list(SourceFiles *list, Cursor *in, Encoding encoding) {
    unsigned column_count = cursor_u8(in);
    Cursor columns = *in;
    for (unsigned i = 0; i < 2 * column_count; i++)
        cursor_varint(in);
    columns.end = in->at;
    uint64_t count = cursor_varint(in);
    if (count > cursor_left(in))
        cursor_fail(in);
    for (uint64_t i = 0; i < count && !in->failed; i++)
        vec_push(list, read_row(in, columns, encoding));
}

static bool read_header(LineTable *table, Cursor in, Encoding encoding, const Entry *root) {
    table->instruction_size = cursor_u8(&in);
    uint8_t operations_per_instruction = encoding.version >= 4 ? cursor_u8(&in) : 1;
    cursor_skip(&in, 1); /* whether rows are statements */
    table->line_base = (int8_t)cursor_u8(&in);
    table->line_range = cursor_u8(&in);
    table->opcode_base = cursor_u8(&in);
    table->operand_counts = cursor_take(&in, table->opcode_base - 1ULL);
    if (encoding.version >= 5) {
        read_list(&table->directories, &in, encoding);
        read_list(&table->files, &in, encoding);
    } else {
        read_old_lists(table, &in, root->fields[FIELD_DIRECTORY]);
    }
    return !in.failed && table->line_range && operations_per_instruction <= 1;
}

LineTable line_table_read(const Entry *root) {
    const Unit *unit = root->ref.unit;
    LineTable table = {unit, .program = cursor_over(NULL, 0, false)};
    if (!root->fields[FIELD_LINE_TABLE].form)
        return table;
    Cursor rest = dwarf_file_bytes(unit->file, DEBUG_LINE, root->fields[FIELD_LINE_TABLE].number);
    Encoding encoding = unit->encoding;
    Cursor in = cursor_take_table(&rest, &encoding.offset_size);
    uint16_t version = cursor_u16(&in);
    encoding.version = (uint8_t)version;
    cursor_skip(&in, version >= 5 ? 2 : 0); /* the sizes of addresses */
    Cursor header = cursor_take(&in, cursor_sized(&in, encoding.offset_size));
    if (version >= 2 && version <= 5 && read_header(&table, header, encoding, root))
        table.program = in;
    else
        table.files.count = 0;
    return table;
}

void line_table_clear(LineTable *table) {
    vec_clear(&table->directories);
    vec_clear(&table->files);
}

static void append_component(GString *path, const char *part, size_t size) {
    const char *slash = strrchr(path->str, '/'), *last = slash ? slash + 1 : path->str;
    bool is_up = size == 2 && part[0] == '.' && part[1] == '.';
    if (!size || (size == 1 && part[0] == '.') || (is_up && g_str_equal(path->str, "/")))
        return;
    if (is_up && *last && !g_str_equal(last, "..")) {
        g_string_truncate(path, slash ? MAX(slash - path->str, 1) : 0);
        return;
    }
    if (*last)
        g_string_append_c(path, '/');
    g_string_append_len(path, part, (gssize)size);
}

/* Appends a path as `cd` would. GLib's canonicalisation would resolve a relative path against this
 * process's directory. */
static void append_path(GString *path, const char *step) {
    if (step && *step == '/')
        g_string_assign(path, "/");
    while (step && *step && path->len < PATH_MAX) {
        size_t size = strcspn(step, "/");
        append_component(path, step, size);
        step += size + (step[size] == '/');
    }
}

/* All of a table's files have the column, so assemblers write zeros for one that they cannot read.
 */
static Name checksum_name(const uint8_t *md5, Names *names) {
    static const uint8_t zeros[MD5_SIZE];
    if (!md5 || memcmp(md5, zeros, MD5_SIZE) == 0)
        return NO_NAME;
    char hex[2 * MD5_SIZE];
    for (size_t i = 0; i < sizeof hex; i++)
        hex[i] = "0123456789abcdef"[i % 2 ? md5[i / 2] & 15 : md5[i / 2] >> 4];
    return names_add(names, hex, sizeof hex);
}

const SourceFile *line_table_file(LineTable *table, uint32_t file, Names *names) {
    static const SourceFile unknown;
    if (file >= table->files.count)
        return &unknown;
    SourceFile *source = &table->files.at[file];
    const char *name = source->path ? NULL : unit_text(table->unit, source->name);
    if (!name || source->directory >= table->directories.count)
        return source;
    g_autoptr(GString) path = g_string_new(NULL);
    append_path(path, unit_text(table->unit, table->directories.at[0].name));
    if (source->directory)
        append_path(path, unit_text(table->unit, table->directories.at[source->directory].name));
    append_path(path, name);
    source->path = names_add(names, path->str, path->len);
    source->checksum = checksum_name(source->md5, names);
    return source;
}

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
