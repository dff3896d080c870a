#include "storage/catalog/packed_totals.h"

#include "decoder/base/varint.h"

enum {
    ROW_BYTES = 920 /* SQLite gives a row of over 1,002 bytes a page of its own */
};

void packed_totals_insert(Db *db, SqlValue profile, uint32_t event, const StoredTotal *totals,
                          size_t count) {
    for (size_t i = 0; i < count && !db->error;) {
        uint8_t packed[ROW_BYTES + 3 * VARINT_MAX_SIZE], *end = packed;
        uint64_t first = totals[i].function;
        for (uint64_t last = 0; i < count && end < packed + ROW_BYTES;) {
            end = varint_store(end, totals[i].function - last);
            end = varint_store(end, totals[i].self);
            end = varint_store(end, totals[i].total - totals[i].self);
            for (last = totals[i].function; i < count && totals[i].function == last;)
                i++;
        }
        g_autoptr(GBytes) bytes = g_bytes_new_static(packed, (size_t)(end - packed));
        db_run(db, SQL("INSERT INTO function_totals VALUES (?, ?, ?, ?)", profile, sql_int(event),
                       sql_count(first), sql_blob(bytes)));
    }
}

PackedTotals packed_totals_in(const DbCursor *row, int column) {
    GBytes *packed = column_blob(row, column);
    return (PackedTotals){
        packed, cursor_over(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), false)};
}

void packed_totals_clear(PackedTotals *totals) {
    g_clear_pointer(&totals->packed, g_bytes_unref);
}

uint32_t *packed_totals_count(Db *db, Sql sql, size_t size) {
    uint32_t *counts = g_new0(uint32_t, size);
    g_auto(DbCursor) row = db_query(db, sql);
    while (db_next(&row)) {
        g_auto(PackedTotals) totals = packed_totals_in(&row, 0);
        while (packed_totals_next(&totals))
            if (totals.current.function < size)
                counts[totals.current.function]++;
    }
    return counts;
}
