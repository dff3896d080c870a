#include "storage/catalog/dwarf_indexes.h"

#include "decoder/base/error.h"
#include "storage/catalog/holds.h"
#include "storage/catalog/removals.h"
#include "storage/catalog/transaction.h"

enum {
    /* Another program's index stays this long, since servers of two builds may run side by side. */
    OTHERS_KEPT_SECONDS = 24 * 3600
};

#define OF_FILES " FROM dwarf_indexes WHERE file = ?1 AND supplement = ?2"
#define KEY_VALUES(key)                                                                            \
    sql_text((key)->file.hex), sql_text((key)->supplement.hex), sql_text((key)->indexer.hex)

bool store_may_have_index(Store *store, uint64_t file_size, const FileHash *indexer) {
    g_autoptr(json_t) rows = store_read_rows(
        store,
        SQL("SELECT hash FROM dwarf_indexes WHERE file_size = ? AND indexer = ? LIMIT 1",
            sql_count(file_size), sql_text(indexer->hex)),
        NULL);
    return json_array_size(rows);
}

int store_open_index(Store *store, const IndexKey *key) {
    g_autoptr(json_t) rows = store_read_rows(
        store, SQL("SELECT hash" OF_FILES " AND indexer = ?3", KEY_VALUES(key)), NULL);
    if (!json_array_size(rows))
        return -1;
    FileHash hash;
    g_strlcpy(hash.hex, row_text(json_array_get(rows, 0), "hash"), sizeof hash.hex);
    return store_open_file(store, &hash, NULL);
}

static bool is_stray(Store *store, const char *file, const char *supplement) {
    Db *db = store_borrow_reader(store);
    bool is_used =
        file_is_referenced(db, file) && (!*supplement || file_is_referenced(db, supplement));
    bool is_known = db_check(db, NULL);
    store_return_reader(store, db);
    return is_known && !is_used;
}

bool store_drop_stray_indexes(Store *store, GError **error) {
    g_autoptr(json_t) rows =
        store_read_rows(store, SQL("SELECT DISTINCT file, supplement FROM dwarf_indexes"), error);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *file = row_text(json_array_get(rows, i), "file");
        const char *supplement = row_text(json_array_get(rows, i), "supplement");
        if (!is_stray(store, file, supplement))
            continue;
        store_begin_write(store);
        store_may_orphan(
            store, SQL("DELETE" OF_FILES " RETURNING hash", sql_text(file), sql_text(supplement)));
        if (!store_end_write(store, error))
            return false;
    }
    return rows != NULL;
}

static bool add_row(Store *store, const IndexKey *key, uint64_t file_size, const FileHash *index,
                    GError **error) {
    Db *db = store_begin_adding(store);
    holds_require(store, db, index->hex);
    store_may_orphan(store,
                     SQL("DELETE" OF_FILES " AND (indexer = ?3 OR added < ?4) RETURNING hash",
                         KEY_VALUES(key), sql_seconds_from_now(-OTHERS_KEPT_SECONDS)));
    db_run(db, SQL("INSERT INTO dwarf_indexes VALUES (?, ?, ?, ?, ?, ?)", KEY_VALUES(key),
                   sql_count(file_size), sql_text(index->hex), sql_now()));
    return store_end_write(store, error);
}

/* The key's files are held meanwhile. If nothing else uses one, its release removes the index. */
bool store_keep_index(Store *store, const IndexKey *key, uint64_t file_size, int fd,
                      GError **error) {
    bool holds_file = store_hold_file(store, &key->file),
         holds_supplement = key->supplement.hex[0] && store_hold_file(store, &key->supplement);
    FileHash index;
    bool holds_index = holds_file && (holds_supplement || !key->supplement.hex[0])
                           ? store_keep_file(store, fd, FILE_IS_FRESH, &index, error)
                           : fail(error, ERROR_NOT_FOUND, "its file is no longer in the archive");
    bool is_kept = holds_index && add_row(store, key, file_size, &index, error);
    if (holds_index)
        store_release_file(store, &index);
    if (holds_supplement)
        store_release_file(store, &key->supplement);
    if (holds_file)
        store_release_file(store, &key->file);
    return is_kept;
}
