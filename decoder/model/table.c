#include "decoder/model/table.h"

#include "decoder/base/varint.h"
#include "decoder/model/index_code.h"
#include "decoder/model/sections.h"

enum {
    ROW_COUNT_TAG = 0,
    BLOCK_ROWS = 512 /* are read at a time, so that they stay in cache from column to column */
};

/* The loops below are inlined once for each size and coding, so that they test neither. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED uint64_t load_member(const uint8_t *at, size_t size) {
    const bool native = G_BYTE_ORDER == G_BIG_ENDIAN;
    return size == 1 ? *at : size == 4 ? load_u32(at, native) : load_u64(at, native);
}

SPECIALISED void store_member(uint8_t *at, size_t size, uint64_t value) {
    if (size == 1)
        *at = (uint8_t)value;
    else if (size == 4)
        memcpy(at, &(uint32_t){(uint32_t)value}, size);
    else
        memcpy(at, &value, size);
}

typedef struct {
    size_t row_size;
    uint32_t row, end;
} RowRange;

static bool is_all_zeros(const uint8_t *members, size_t size, RowRange range) {
    for (uint32_t row = range.row; row < range.end; row++)
        if (load_member(members + row * range.row_size, size))
            return false;
    return true;
}

SPECIALISED uint8_t *encode(uint8_t *out, const uint8_t *members, size_t size, Coding coding,
                            RowRange range) {
    uint64_t previous = 0;
    IndexCode code = {0};
    for (uint32_t row = range.row; row < range.end; row++) {
        uint64_t value = load_member(members + row * range.row_size, size);
        out = varint_store(out, coding == CODE_DIFFERENCE    ? zigzag(value - previous)
                                : coding == CODE_EARLIER_ROW ? row - 1 - value
                                : coding == CODE_FIRST_USE   ? index_encode(&code, value)
                                                             : value);
        previous = value;
    }
    return out;
}

static void write_column(GString *out, const TableColumn *column, const uint8_t *members,
                         RowRange range) {
    size_t begun = section_begin(out, column->tag), longest = column->size + column->size / 4 + 1;
    g_string_set_size(out, begun + (range.end - range.row) * longest);
    uint8_t *start = (uint8_t *)out->str + begun;
    const uint8_t *end = column->size == 4 && column->coding == CODE_PLAIN
                             ? encode(start, members, 4, CODE_PLAIN, range)
                             : encode(start, members, column->size, column->coding, range);
    g_string_truncate(out, begun + (size_t)(end - start));
    section_end(out, begun);
}

static unsigned required_columns(const TableLayout *layout) {
    return MAX(layout->required_columns, 1);
}

void stored_table_write(GString *out, const TableLayout *layout, const void *rows, uint32_t end) {
    if (end == layout->first_row)
        return;
    size_t begun = section_begin(out, ROW_COUNT_TAG);
    varint_append(out, end - layout->first_row);
    section_end(out, begun);
    RowRange range = {layout->row_size, layout->first_row, end};
    for (size_t i = 0; layout->columns[i].tag; i++) {
        const TableColumn *column = &layout->columns[i];
        const uint8_t *members = (const uint8_t *)rows + column->offset;
        if (i < required_columns(layout) || !is_all_zeros(members, column->size, range))
            write_column(out, column, members, range);
    }
}

bool stored_table_open(Cursor in, const TableLayout *layout, StoredTable *table) {
    bool framed = sections_read(in, table->sections, G_N_ELEMENTS(table->sections));
    uint64_t count = cursor_varint(&table->sections[ROW_COUNT_TAG]);
    table->end = (uint32_t)(layout->first_row + count);
    return framed && count <= INT32_MAX && count * required_columns(layout) <= cursor_left(&in);
}

/* What a column's decoding carries from block to block. */
typedef struct {
    Cursor in;
    uint64_t previous, largest;
    IndexCode code;
} ColumnReader;

SPECIALISED void decode_as(ColumnReader *reader, uint8_t *members, size_t size, Coding coding,
                           RowRange range, bool single_bytes) {
    ColumnReader self = *reader; /* a copy stays in registers */
    for (uint32_t row = range.row; row < range.end; row++) {
        uint64_t value = single_bytes ? *self.in.at++ : cursor_branchless_varint(&self.in);
        if (coding == CODE_DIFFERENCE)
            value = self.previous += unzigzag(value);
        if (coding == CODE_EARLIER_ROW)
            value = value < row ? row - 1 - value : UINT64_MAX;
        if (coding == CODE_FIRST_USE)
            value = index_of_number(&self.code, value);
        self.largest = MAX(self.largest, value);
        store_member(members + row * range.row_size, size, value);
    }
    *reader = self;
}

/* Whether each of the next `count` varints is one byte long, as in most columns. */
static bool has_single_bytes(Cursor in, uint32_t count) {
    Cursor bytes = cursor_take(&in, count);
    while (cursor_left(&bytes) >= sizeof(uint64_t))
        if (cursor_u64(&bytes) & UINT64_C(0x8080808080808080))
            return false;
    while (cursor_left(&bytes))
        if (cursor_u8(&bytes) & 0x80)
            return false;
    return !in.failed;
}

SPECIALISED void decode(ColumnReader *reader, uint8_t *members, size_t size, Coding coding,
                        RowRange range) {
    if (has_single_bytes(reader->in, range.end - range.row))
        decode_as(reader, members, size, coding, range, true);
    else
        decode_as(reader, members, size, coding, range, false);
}

static void read_block(ColumnReader *reader, const TableColumn *column, uint8_t *members,
                       RowRange range) {
    if (column->size == 4 && column->coding == CODE_PLAIN)
        decode(reader, members, 4, CODE_PLAIN, range);
    else if (column->size == 4 && column->coding == CODE_DIFFERENCE)
        decode(reader, members, 4, CODE_DIFFERENCE, range);
    else if (column->size == 4 && column->coding == CODE_EARLIER_ROW)
        decode(reader, members, 4, CODE_EARLIER_ROW, range);
    else if (column->size == 4)
        decode(reader, members, 4, CODE_FIRST_USE, range);
    else if (column->size == 8 && column->coding == CODE_PLAIN)
        decode(reader, members, 8, CODE_PLAIN, range);
    else
        decode(reader, members, column->size, column->coding, range);
}

static bool is_in_range(const TableColumn *column, uint64_t largest) {
    return (column->limit == UINT64_MAX || largest < column->limit) &&
           (column->size == sizeof largest || largest >> (8 * column->size) == 0);
}

bool stored_table_read(const StoredTable *table, const TableLayout *layout, void *rows) {
    const TableColumn *columns = layout->columns;
    ColumnReader readers[MAX_TABLE_COLUMNS] = {0};
    for (size_t i = 0; columns[i].tag; i++)
        readers[i].in = table->sections[columns[i].tag];
    for (uint32_t row = layout->first_row; row < table->end; row += BLOCK_ROWS) {
        RowRange range = {layout->row_size, row, MIN(row + BLOCK_ROWS, table->end)};
        memset((uint8_t *)rows + row * range.row_size, 0, (range.end - row) * range.row_size);
        for (size_t i = 0; columns[i].tag; i++) {
            if (cursor_left(&table->sections[columns[i].tag]))
                read_block(&readers[i], &columns[i], (uint8_t *)rows + columns[i].offset, range);
            if (readers[i].in.failed || !is_in_range(&columns[i], readers[i].largest))
                return false;
        }
    }
    return true;
}
