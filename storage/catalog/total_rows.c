#include "storage/catalog/total_rows.h"

#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/base/radix_sort.h"
#include "decoder/model/family.h"
#include "storage/catalog/changes.h"
#include "storage/catalog/function_names.h"
#include "storage/catalog/packed_totals.h"
#include "storage/catalog/sql_parts.h"
#include "storage/catalog/store_private.h"

static uint64_t by_function(const void *total) {
    return ((const StoredTotal *)total)->function;
}

static void insert_totals(Db *db, KeyCache *cache, SqlValue key, const FunctionTotals *totals) {
    g_autofree int64_t *keys = function_names_add(db, cache, totals);
    Vec(StoredTotal) rows = {0};
    for (uint32_t i = 0; i < totals->row_count && !db->error; i++) {
        const FunctionTotal *total = &totals->rows[i];
        vec_push(&rows, (StoredTotal){(uint64_t)keys[total->name], total->self, total->total});
        if (i + 1 < totals->row_count && total[1].event == total->event)
            continue;
        vec_radix_sort(&rows, by_function);
        packed_totals_insert(db, key, total->event, rows.at, rows.count);
        rows.count = 0;
    }
    vec_clear(&rows);
    db_run(db, SQL("INSERT INTO totals_versions VALUES (?, ?)"
                   " ON CONFLICT (profile) DO UPDATE SET version = excluded.version",
                   key, sql_int(FAMILY_RULES_VERSION)));
}

void total_rows_insert(Db *db, SqlValue key, const Decoded *decoded) {
    g_autoptr(FunctionTotals) totals = function_totals_unpack(decoded->totals, decoded->profile);
    if (totals)
        insert_totals(db, decoded->store->key_cache, key, totals);
    else if (!db->error)
        error_set(&db->error, ERROR_INTERNAL, "the function totals are of another profile");
}

/* The keys of the profile's functions, as a JSON array that also has 0. */
static char *function_keys_of(Db *db, SqlValue key) {
    GString *list = g_string_new("[0");
    g_auto(DbCursor) row =
        db_query(db, SQL("SELECT packed FROM function_totals WHERE profile = ?", key));
    while (db_next(&row)) {
        g_auto(PackedTotals) totals = packed_totals_in(&row, 0);
        while (packed_totals_next(&totals))
            g_string_append_printf(list, ",%" PRIu64, totals.current.function);
    }
    return g_string_free(g_string_append_c(list, ']'), FALSE);
}

void total_rows_replace(Db *db, SqlValue key, const FunctionTotals *totals) {
    changes_note(db, TOTALS_REPLACED, key);
    key_caches_invalidate(db);
    g_autofree char *functions = function_keys_of(db, key);
    db_run(db, SQL("UPDATE functions SET family = NULL WHERE family IS NOT NULL"
                   " AND " IS_AMONG("key", "?"),
                   sql_text(functions)));
    db_run(db, SQL("DELETE FROM function_totals WHERE profile = ?", key));
    insert_totals(db, NULL, key, totals);
}
