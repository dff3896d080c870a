/* The reading half of symbols.h. */
#include <sys/stat.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/symbols/search/replacement.h"
#include "storage/catalog/symbols.h"
#include "storage/db/store_private.h"

json_t *store_describe_symbols(Store *store, const char *build_id, GError **error) {
    json_t *rows = store_read_rows(
        store,
        SQL("SELECT kind, name, has_symbols, has_dwarf, origin, uploader, hash,"
            " (SELECT json_group_array(sha256) FROM symbol_variants AS variants"
            "  WHERE variants.build_id = symbols.build_id AND variants.kind = symbols.kind)"
            " AS variants FROM symbols WHERE build_id = ? AND is_stored(hash) ORDER BY kind",
            sql_text(build_id)),
        error);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        FileHash hash = file_hash_of(row);
        struct stat file = {0};
        fstatat(store->files, hash.hex, &file, 0);
        row_make_boolean(row, "has_symbols");
        row_make_boolean(row, "has_dwarf");
        json_object_set_new(row, "size", json_integer(file.st_size));
        json_object_set_new(row, "sha256", json_string(hash.hex));
        json_object_set_new(row, "variants", json_loads(row_text(row, "variants"), 0, NULL));
        json_object_del(row, "hash");
    }
    return rows;
}

int store_open_symbols(Store *store, const char *build_id, SymbolKind kind, GError **error) {
    g_autoptr(json_t) rows =
        store_read_rows(store,
                        SQL("SELECT hash FROM symbols WHERE build_id = ? AND kind = ?",
                            sql_text(build_id), sql_text(symbol_kind_name(kind))),
                        error);
    if (!rows)
        return -1;
    FileHash hash = file_hash_of(json_array_get(rows, 0));
    int fd = store_open_file(store, &hash);
    if (fd < 0)
        error_set(error, ERROR_NOT_FOUND, "the symbol store has no %s for the build-id %s",
                  symbol_kind_name(kind), build_id);
    return fd;
}

/* ?1 profile, ?2 kind, ?3 path, ?4 build-id, ?5 inode, ?6 generation, ?7 whether the path is
 * shared, ?8 position. A request without a build-id is matched by what else identifies its file;
 * one with a build-id can be offered anything, because the decoder checks it. */
#define FROM_STORE "SELECT 4, hash, origin FROM symbols WHERE build_id = ?4 AND kind = ?2"
#define AT_POSITION " ORDER BY 1, 2 LIMIT 1 OFFSET ?8"
#define AT_PATH "?4 = '' AND path = ?3 AND (inode = ?5 OR (inode = 0 AND NOT ?7))"
#define USED_BEFORE                                                                                \
    "SELECT 3, hash, origin FROM lookups"                                                          \
    " WHERE profile = ?1 AND path = ?3 AND origin NOT LIKE 'attachment%'"

/* ?9 is a disproved build-id, which counts only if it was attached by that id alone. */
static const char find_elf[] =
    "SELECT 1, hash, 'attachment' AS origin FROM attachments"
    " WHERE profile = ?1 AND hash IS NOT NULL AND ?4 != '' AND build_id = ?4"
    " UNION SELECT 1, hash, 'attachment-unverified' FROM attachments"
    " WHERE profile = ?1 AND hash IS NOT NULL AND role != 'other'"
    " AND (?9 = '' OR build_id != ?9)"
    " AND (role = 'executable' OR ?2 = 'debuginfo') AND " AT_PATH
    " UNION SELECT 2, symbols.hash, 'attachment-unverified'"
    " FROM attachments JOIN symbols USING (build_id)"
    " WHERE profile = ?1 AND kind = ?2 AND (build_id != ?9 OR attachments.hash IS NULL)"
    " AND " AT_PATH " UNION " USED_BEFORE " AND kind IN ('executable', 'debuginfo')"
    " AND (?4 != '' OR (build_id = '' AND inode = ?5 AND generation = ?6))"
    " UNION " FROM_STORE AT_POSITION;

/* ?9 is a slash and the base name, by which these are known wherever they lay. */
static const char find_other[] =
    "SELECT path != ?3, hash, 'attachment-unverified' AS origin FROM attachments"
    " WHERE profile = ?1 AND role = 'other' AND substr('/' || path, -length(?9)) = ?9"
    " UNION " USED_BEFORE " AND kind = ?2 UNION " FROM_STORE AT_POSITION;

static SymbolOrigin origin_named(const char *name) {
    SymbolOrigin origin = 0;
    while (origin + 1 < ORIGIN_COUNT && !g_str_equal(symbol_origin_name(origin), name))
        origin++;
    return origin;
}

bool store_find_file(Store *store, int64_t profile, const SymbolRequest *request, unsigned position,
                     KeptFile *file) {
    bool is_elf = request->kind <= SYMBOL_DEBUG_FILE;
    g_autofree char *path = text_clean(request->path, strlen(request->path));
    ReplacementNote note = replacement_note(request->listed_id.hex, request->inode);
    const char *name = path_base_name(request->kind == SYMBOL_KALLSYMS ? KALLSYMS_PATH : path);
    g_autofree char *ending =
        g_strconcat("/", request->kind == SYMBOL_REPLACEMENT ? note.text : name, NULL);
    g_autoptr(json_t) rows =
        store_read_rows(store,
                        SQL(is_elf ? find_elf : find_other, sql_int(profile),
                            sql_text(symbol_kind_name(request->kind)), sql_text(path),
                            sql_text(request->build_id.hex), sql_count(request->inode),
                            sql_count(request->generation), sql_int(request->path_is_shared),
                            sql_int(position), sql_text(is_elf ? request->listed_id.hex : ending)),
                        NULL);
    const json_t *row = json_array_get(rows, 0);
    if (row)
        *file = (KeptFile){file_hash_of(row), origin_named(row_text(row, "origin"))};
    return row != NULL;
}

/* max() picks the row that the bare columns come from. */
json_t *store_missing_symbols(Store *store, unsigned limit, GError **error) {
    return store_read_rows(
        store,
        SQL("SELECT build_id, path, kind, has_executable, id AS profile, max(key) AS key,"
            " cast(total(unnamed_samples) AS INTEGER) AS samples,"
            " cast(total(cut_samples) AS INTEGER) AS cut_samples,"
            " count(DISTINCT key) AS profiles FROM modules JOIN profiles ON key = modules.profile"
            " JOIN summaries ON summaries.profile = key WHERE format = 'perf' AND has_original"
            " AND " MODULE_LACKS_A_FILE " GROUP BY coalesce(build_id, path)"
            " ORDER BY max(total(unnamed_samples), total(cut_samples)) DESC, 7 DESC, path LIMIT ?",
            sql_int(limit)),
        error);
}

json_t *store_due_fetches(Store *store, unsigned limit, GError **error) {
    return store_read_rows(
        store,
        /* Steps from one missing build-id to the next, however many profiles lack each. */
        SQL("WITH RECURSIVE missing (id) AS (SELECT '' UNION ALL"
            "  SELECT (SELECT min(build_id) FROM lookups WHERE hash IS NULL AND build_id > id)"
            "  FROM missing WHERE id IS NOT NULL),"
            " kinds (wanted) AS (VALUES ('executable'), ('debuginfo'))"
            " SELECT build_id, kind, path FROM missing CROSS JOIN kinds CROSS JOIN lookups"
            " ON (profile, position) = (SELECT profile, position FROM lookups"
            "  WHERE hash IS NULL AND build_id = id AND kind = wanted"
            "  ORDER BY profile DESC, position DESC LIMIT 1)"
            " WHERE id != '' AND NOT EXISTS (SELECT 1 FROM symbols"
            "  WHERE build_id = id AND kind = wanted AND is_stored(symbols.hash))"
            " AND NOT EXISTS (SELECT 1 FROM fetch_misses WHERE build_id = id AND kind = wanted"
            "  AND retry_at > cast(strftime('%s') AS INTEGER))"
            " ORDER BY profile DESC, kind DESC LIMIT ?",
            sql_int(limit)),
        error);
}
