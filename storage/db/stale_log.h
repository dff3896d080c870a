/* Telling whether the database's write-ahead log belongs to it, for storage/ only.
 *
 * A killed server leaves its log behind. SQLite would apply that to any database file that is put
 * in the old one's place, and corrupt it. So each commit raises a count in the file's header
 * (db_end_write), and a log fits only a file whose count it continues. */
#pragma once

#include <stdbool.h>

/* Call before SQLite opens either file. */
bool log_is_stale(int folder, const char *database_name, const char *log_name);
