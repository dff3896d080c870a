/* An array of structs as sections: tag 0 holds the number of rows, and each other tag one member of
 * every row, as varints. A column that is absent is all zeros. */
#pragma once

#include <stddef.h>

#include "decoder/base/cursor.h"

typedef enum {
    CODE_PLAIN,
    CODE_DIFFERENCE,  /* from the row before, as zigzag */
    CODE_EARLIER_ROW, /* an index into this table, as the number of rows in between */
    CODE_FIRST_USE,   /* as in index_code.h */
} Coding;

typedef struct {
    unsigned tag;
    size_t offset, size; /* of the member, which has 1, 4 or 8 bytes */
    uint64_t limit;      /* every value is below it; UINT64_MAX admits all that fit */
    Coding coding;
} TableColumn;

#define MEMBER(Row, member) offsetof(Row, member), sizeof(((Row *)NULL)->member)

enum {
    MAX_TABLE_COLUMNS = 15
};

typedef struct {
    size_t row_size;
    uint32_t first_row; /* those before it are not stored */
    /* So many of the first columns, and at least one, are written even if they are all zeros. That
     * bounds the memory that a stored byte can claim. Stored tables rely on it: never raise it. */
    unsigned required_columns;
    TableColumn columns[MAX_TABLE_COLUMNS + 1]; /* they end at tag 0 */
} TableLayout;

/* Appends the sections of the rows before `end`. */
void stored_table_write(GString *out, const TableLayout *layout, const void *rows, uint32_t end);

typedef struct {
    Cursor sections[MAX_TABLE_COLUMNS + 1];
    uint32_t end; /* the index after the last row */
} StoredTable;

/* False if the framing is damaged, or there are too few bytes for so many rows. */
bool stored_table_open(Cursor in, const TableLayout *layout, StoredTable *table);

/* Fills `rows`, which has room up to `table->end`. Members without a column become 0. False if a
 * column is too short, or a value is out of range. */
bool stored_table_read(const StoredTable *table, const TableLayout *layout, void *rows);
