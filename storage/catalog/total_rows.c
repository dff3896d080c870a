/* These are most of the rows that an upload writes, and other writers wait meanwhile. So each name
 * is looked up once, and totals go in the table's order, many to a statement. */
#include "storage/catalog/total_rows.h"

#include "storage/db/store_private.h"

/* Two of a worker's functions could have the same name, hence OR IGNORE. */
#define INSERT "INSERT OR IGNORE INTO function_totals VALUES "
#define ROW "(?1, ?2, ?, ?, ?)"
#define ROWS_4 ROW "," ROW "," ROW "," ROW
#define ROWS_16 ROWS_4 "," ROWS_4 "," ROWS_4 "," ROWS_4
#define ROWS_64 ROWS_16 "," ROWS_16 "," ROWS_16 "," ROWS_16

enum {
    BATCH_SIZE = 64
};

typedef struct {
    int64_t function; /* its key */
    uint64_t self, total;
} Row;

static int64_t key_of_name(Store *store, Db *db, const char *name) {
    int64_t key = db_integer(db, SQL("SELECT key FROM functions WHERE name = ?", sql_text(name)));
    if (!key) {
        db_run(db, SQL("INSERT INTO functions (name) VALUES (?)", sql_text(name)));
        key = sqlite3_last_insert_rowid(db->connection);
    }
    if ((size_t)key < store->name_keys)
        store->names_taken[key] = true;
    return key;
}

static int by_function(const void *left, const void *right) {
    return ORDER(((const Row *)left)->function, ((const Row *)right)->function);
}

static void insert_event(Db *db, SqlValue key, uint32_t event, const Row *rows, size_t count) {
    SqlValue values[2 + 3 * BATCH_SIZE + 1] = {key, sql_int(event)};
    for (const Row *row = rows, *end = rows + count; row < end && !db->error;) {
        size_t batch = end - row >= BATCH_SIZE ? BATCH_SIZE : 1;
        SqlValue *value = values + 2;
        for (size_t i = 0; i < batch; i++, row++) {
            *value++ = sql_int(row->function);
            *value++ = sql_count(row->self);
            *value++ = sql_count(row->total);
        }
        *value = (SqlValue){.type = SQL_END};
        db_run(db, (Sql){batch == 1 ? INSERT ROW : INSERT ROWS_64, values});
    }
}

void total_rows_insert(Db *db, SqlValue key, const Decoded *decoded) {
    const Profile *profile = decoded->profile;
    size_t size = 0;
    const FunctionTotal *totals = g_bytes_get_data(decoded->totals, &size);
    size_t count = size / sizeof *totals;
    g_autofree int64_t *keys = g_new0(int64_t, profile->functions.count);
    Vec(Row) rows = {0};
    for (size_t i = 0; i < count && !db->error; i++) {
        uint32_t function = totals[i].function;
        if (!keys[function])
            keys[function] = key_of_name(
                decoded->store, db, profile_text(profile, profile->functions.at[function].name));
        vec_push(&rows, (Row){keys[function], totals[i].self, totals[i].total});
        if (i + 1 < count && totals[i + 1].event == totals[i].event)
            continue;
        vec_sort(&rows, by_function);
        insert_event(db, key, totals[i].event, rows.at, rows.count);
        rows.count = 0;
    }
    vec_clear(&rows);
}
