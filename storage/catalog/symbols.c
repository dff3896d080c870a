#include "storage/catalog/symbols.h"

#include "decoder/base/error.h"
#include "storage/catalog/conflicts.h"
#include "storage/db/store_private.h"

enum {
    MOST_LISTED = 100
};

static bool serves_as(const Arrival *file, SymbolKind kind) {
    if (!file->hash.hex[0] || !*file->build_id)
        return false;
    if (kind == SYMBOL_KALLSYMS || file->content != CONTENT_ELF)
        return kind == SYMBOL_KALLSYMS && file->content == CONTENT_KALLSYMS;
    return kind == SYMBOL_EXECUTABLE ? file->has_code : file->has_symbols || file->has_dwarf;
}

static void note_change(Store *store, const char *build_id) {
    uint64_t serial = store->symbol_serial + 1;
    g_hash_table_insert(store->symbol_changes, g_strdup(build_id),
                        g_memdup2(&serial, sizeof serial));
}

/* Says whether the file took the place. */
static bool put(Store *store, Db *db, const Arrival *file, SymbolKind kind, SymbolOrigin origin,
                const char *uploader) {
    SqlValue build_id = sql_text(file->build_id), kind_name = sql_text(symbol_kind_name(kind));
    SqlValue has_symbols = sql_int(file->has_symbols), has_dwarf = sql_int(file->has_dwarf);
    if (db_integer(
            db,
            SQL("SELECT has_symbols > ?3 OR has_dwarf > ?4 OR (has_symbols = ?3 AND has_dwarf = ?4)"
                " FROM symbols WHERE build_id = ?1 AND kind = ?2 AND is_stored(hash)",
                build_id, kind_name, has_symbols, has_dwarf))) {
        /* Whoever sends it again expects recordings, so its time without any starts anew. */
        db_run(db, SQL("UPDATE symbols SET added = strftime('%s') WHERE build_id = ? AND kind = ?",
                       build_id, kind_name));
        return false;
    }
    store_may_orphan(store, SQL("SELECT hash FROM symbols WHERE build_id = ? AND kind = ?",
                                build_id, kind_name));
    db_run(db, SQL("INSERT OR REPLACE INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?, strftime('%s'), ?)",
                   build_id, kind_name, sql_text(file->hash.hex), sql_text(file->name), has_symbols,
                   has_dwarf, sql_text(symbol_origin_name(origin)), sql_text(uploader)));
    db_run(db, SQL("DELETE FROM symbol_variants WHERE build_id = ?", build_id));
    note_change(store, file->build_id);
    return true;
}

/* Those that looked for the build-id and do not have this very file, newest first. */
static void refresh_users(Db *db, const Arrival *file, json_t *refreshing) {
    g_autoptr(json_t) rows = db_rows(
        db, SQL("SELECT key, id FROM profiles WHERE has_original AND key IN ("
                " SELECT profile FROM lookups WHERE build_id = ?1"
                " UNION SELECT profile FROM attachments WHERE build_id = ?1"
                " EXCEPT SELECT profile FROM lookups WHERE hash = ?2) ORDER BY time DESC, key DESC",
                sql_text(file->build_id), sql_text(file->hash.hex)));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        refresh_request(db, sql_int(row_integer(row, "key")), REFRESH_MUST_IMPROVE);
        if (json_object_size(refreshing) < MOST_LISTED)
            json_object_set_new(refreshing, row_text(row, "id"), json_true());
    }
}

/* Remembers the copies that agree with a stored file and add nothing to it. */
static void note_variants(Db *db, const Decoded *decoded, const Conflicts *conflicts) {
    for (uint32_t i = 0; i < decoded->arrivals.count; i++) {
        const Arrival *file = &decoded->arrivals.at[i];
        for (SymbolKind kind = SYMBOL_EXECUTABLE; kind <= SYMBOL_DEBUG_FILE; kind++)
            if (serves_as(file, kind) && !conflicts_include(conflicts, file->build_id))
                db_run(db, SQL("INSERT OR IGNORE INTO symbol_variants SELECT build_id, kind, ?3"
                               " FROM symbols WHERE build_id = ?1 AND kind = ?2 AND hash != ?3",
                               sql_text(file->build_id), sql_text(symbol_kind_name(kind)),
                               sql_text(file->hash.hex)));
    }
}

json_t *symbols_add_agreeing(Db *db, const Decoded *decoded, const Conflicts *conflicts,
                             SymbolOrigin origin) {
    Store *store = decoded->store;
    json_t *symbols = json_array(), *ids = json_array();
    g_autoptr(json_t) refreshing = json_object();
    for (uint32_t i = 0; i < decoded->arrivals.count; i++) {
        const Arrival *file = &decoded->arrivals.at[i];
        if (file->content == CONTENT_ELF && conflicts_include(conflicts, file->build_id))
            continue;
        bool improved = false;
        for (SymbolKind kind = SYMBOL_EXECUTABLE; kind <= SYMBOL_KALLSYMS; kind++) {
            if (!serves_as(file, kind))
                continue;
            bool is_new = put(store, db, file, kind, origin, decoded->uploader);
            improved |= is_new;
            json_array_append_new(symbols, json_pack("{ss ss ss sb}", "build_id", file->build_id,
                                                     "kind", symbol_kind_name(kind), "name",
                                                     file->name, "new", is_new));
        }
        if (improved)
            refresh_users(db, file, refreshing);
    }
    note_variants(db, decoded, conflicts);
    for (void *each = json_object_iter(refreshing); each;
         each = json_object_iter_next(refreshing, each))
        json_array_append_new(ids, json_string(json_object_iter_key(each)));
    return json_pack("{so so}", "symbols", symbols, "refreshing", ids);
}

json_t *store_add_symbols(Store *store, const Decoded *decoded, SymbolOrigin origin,
                          GError **error) {
    g_autoptr(Conflicts) conflicts = conflicts_find_and_begin(decoded);
    g_autoptr(json_t) outcome = symbols_add_agreeing(store->writer, decoded, conflicts, origin);
    bool stored_others = json_array_size(json_object_get(outcome, "symbols")) > 0;
    bool added = decoded_commit(decoded, error) && conflicts_check(conflicts, stored_others, error);
    return added ? g_steal_pointer(&outcome) : NULL;
}

bool store_delete_symbols(Store *store, const char *build_id, GError **error) {
    Db *db = store_begin_write(store);
    SqlValue id = sql_text(build_id);
    if (!db_integer(db, SQL("SELECT count(*) FROM symbols WHERE build_id = ?", id)) && !db->error)
        error_set(&db->error, ERROR_NOT_FOUND, "the symbol store has no file with the build-id %s",
                  build_id);
    g_autoptr(json_t) users = db_rows(
        db, SQL("SELECT key FROM profiles WHERE has_original AND key IN ("
                " SELECT profile FROM lookups WHERE build_id = ?1 AND origin IN " STORE_ORIGINS
                " UNION SELECT profile FROM attachments WHERE build_id = ?1 AND hash IS NULL)",
                id));
    for (size_t i = 0; i < json_array_size(users); i++)
        refresh_request(db, sql_int(row_integer(json_array_get(users, i), "key")),
                        REFRESH_MAY_WORSEN);
    store_may_orphan(store, SQL("SELECT hash FROM symbols WHERE build_id = ?1"
                                " UNION SELECT hash FROM lookups WHERE build_id = ?1",
                                id));
    db_run(db, SQL("UPDATE lookups SET hash = NULL, origin = NULL WHERE build_id = ?"
                   " AND origin IN " STORE_ORIGINS,
                   id));
    db_run(db, SQL("DELETE FROM symbols WHERE build_id = ?", id));
    /* What was deleted on purpose is not fetched back. */
    db_run(db, SQL("INSERT OR REPLACE INTO fetch_misses"
                   " VALUES (?1, 'executable', 0, 1 << 62), (?1, 'debuginfo', 0, 1 << 62)",
                   id));
    note_change(store, build_id);
    return store_end_write(store, error);
}

bool store_postpone_fetch(Store *store, const char *build_id, const char *kind, GError **error) {
    db_run(
        store_begin_write(store),
        SQL("INSERT INTO fetch_misses VALUES (?, ?, 1, strftime('%s') + 600) ON CONFLICT DO UPDATE"
            " SET tries = tries + 1,"
            " retry_at = max(retry_at, strftime('%s') + (600 << min(tries, 10)))",
            sql_text(build_id), sql_text(kind)));
    return store_end_write(store, error);
}
