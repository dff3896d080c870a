#include "storage/db/cursor.h"

DbCursor db_query(Db *db, Sql sql) {
    return (DbCursor){db, db_prepare(db, sql)};
}

void db_cursor_clear(DbCursor *cursor) {
    sqlite3_reset(g_steal_pointer(&cursor->statement));
}

bool db_next(DbCursor *cursor) {
    return db_step(cursor->db, cursor->statement);
}

int64_t column_int(const DbCursor *cursor, int column) {
    return sqlite3_column_int64(cursor->statement, column);
}

double column_real(const DbCursor *cursor, int column) {
    return sqlite3_column_double(cursor->statement, column);
}

const char *column_text(const DbCursor *cursor, int column) {
    return (const char *)sqlite3_column_text(cursor->statement, column);
}

void column_read(const DbCursor *cursor, int column, char *buffer, size_t size) {
    const char *text = column_text(cursor, column);
    g_strlcpy(buffer, text ? text : "", size);
}
