/* The layouts are those of SQLite's "Database File Format". */
#include "storage/db/page_gaps.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096,
    POINTER_MAP_PERIOD = PAGE_BYTES / 5 + 1, /* in pages, from page 2 on */
    INTERIOR_HEADER_SIZE = 12,
    LEAF_HEADER_SIZE = 8,
};

/* 0 for a type that no b-tree page has. */
static size_t header_size(uint8_t type) {
    enum {
        INDEX_INTERIOR = 2,
        TABLE_INTERIOR = 5,
        INDEX_LEAF = 10,
        TABLE_LEAF = 13
    };
    if (type == INDEX_INTERIOR || type == TABLE_INTERIOR)
        return INTERIOR_HEADER_SIZE;
    return type == INDEX_LEAF || type == TABLE_LEAF ? LEAF_HEADER_SIZE : 0;
}

static uint64_t field(const uint8_t *page, size_t offset, size_t width) {
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | page[offset + i];
    return value;
}

/* Page 1 holds only the schema, and pointer maps have fixed places. Any other page that is in use
 * starts with a b-tree's type or with a page number, and the type reads as too high a number. */
static bool is_b_tree(sqlite3_file *file, const uint8_t *page, sqlite3_int64 number) {
    sqlite3_int64 file_size = 0;
    return number > 1 && (number - 2) % POINTER_MAP_PERIOD && header_size(page[0]) &&
           file->pMethods->xFileSize(file, &file_size) == SQLITE_OK &&
           field(page, 0, 4) / 2 > (uint64_t)file_size / PAGE_BYTES;
}

static int write_page(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset) {
    enum {
        CELL_COUNT = 3,
        CONTENT_START = 5
    };
    const sqlite3_io_methods *plain = ((const PageGaps *)file->pMethods)->plain;
    if (size != PAGE_BYTES || !is_b_tree(file, data, offset / PAGE_BYTES + 1))
        return plain->xWrite(file, data, size, offset);
    uint8_t page[PAGE_BYTES];
    memcpy(page, data, sizeof page);
    size_t start = header_size(page[0]) + 2 * field(page, CELL_COUNT, 2);
    size_t end = field(page, CONTENT_START, 2);
    if (start < end && end <= sizeof page)
        memset(page + start, 0, end - start);
    return plain->xWrite(file, page, size, offset);
}

void page_gaps_zero(PageGaps *gaps, sqlite3 *connection) {
    int reserved = -1; /* bytes of each page, which would move the pointer maps */
    sqlite3_file *file = NULL;
    sqlite3_file_control(connection, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved);
    sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    if (reserved != 0)
        return;
    *gaps = (PageGaps){*file->pMethods, file->pMethods};
    gaps->methods.xWrite = write_page;
    file->pMethods = &gaps->methods;
}
