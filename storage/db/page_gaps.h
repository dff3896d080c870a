/* Zeroing the unused middle of each b-tree page as it is written, for storage/ only.
 *
 * secure_delete erases a row where it lies. But when SQLite moves rows from page to page it can
 * leave copies in that gap, and those would outlast the row's deletion. */
#pragma once

#include <sqlite3.h>

typedef struct {
    sqlite3_io_methods methods; /* first, so that a file's methods lead to the rest */
    const sqlite3_io_methods *plain;
} PageGaps;

/* For a connection that has read its database. `gaps` must outlive it. */
void page_gaps_zero(PageGaps *gaps, sqlite3 *connection);
