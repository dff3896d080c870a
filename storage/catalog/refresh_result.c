#include "storage/catalog/refresh_result.h"

#include "decoder/base/error.h"
#include "decoder/decode.h"
#include "decoder/model/module_facts.h"
#include "storage/catalog/derived.h"
#include "storage/catalog/transaction.h"

#define LOOKUP_NAME "kind || ' ' || build_id || ' ' || path"

/* The counts by which two decodes of one recording are compared. */
static json_t *read_quality(Db *db, SqlValue key) {
    return db_row(
        db,
        SQL("SELECT decoder_version, json_extract(details, '$.cut_stacks') AS cut,"
            " (SELECT cast(total(samples) AS INTEGER) FROM events WHERE profile = ?1) AS samples,"
            " (SELECT cast(total(samples - unnamed_samples) AS INTEGER) FROM modules"
            "  WHERE profile = ?1) AS named,"
            " (SELECT count(*) FROM json_tree(details, '$." MODULE_FACTS "')"
            "  WHERE key = '" FACT_LISTED_ID "') AS disproved,"
            " (SELECT count(*) FROM warnings WHERE profile = ?1 AND code = 'refresh-failed')"
            "  AS has_failed,"
            " (SELECT json_group_array(" LOOKUP_NAME ") FROM lookups"
            "  WHERE profile = ?1 AND hash IS NOT NULL AND NOT is_stored(hash)) AS lost"
            " FROM summaries WHERE profile = ?1",
            key));
}

/* Lines and inlines are not counted, yet must not go because a file was lost. */
static void check_nothing_lost(Db *db, SqlValue key, const json_t *before) {
    g_autoptr(json_t) row =
        db_row(db, SQL("SELECT path FROM lookups AS now WHERE profile = ?"
                       " AND " LOOKUP_NAME " IN (SELECT value FROM json_each(?))"
                       " AND (hash IS NULL OR kind = 'debuginfo'"
                       " AND NOT EXISTS (SELECT 1 FROM symbols WHERE hash = now.hash AND has_dwarf)"
                       " AND NOT EXISTS (SELECT 1 FROM attachments"
                       "  WHERE hash = now.hash AND role = 'debuginfo'))",
                       key, sql_text(row_text(before, "lost"))));
    if (row)
        error_set(&db->error, ERROR_DECODER_FAILED,
                  "the archive's file for %s is missing or damaged", row_text(row, "path"));
}

static int64_t decrease(const json_t *before, const json_t *after, const char *count) {
    return row_integer(before, count) - row_integer(after, count);
}

/* Call once the new result has replaced the old one. Sets the sticky error if it is worse. */
static void check_not_worse(Db *db, const json_t *before, const Refresh *refresh,
                            const Decoded *decoded) {
    SqlValue key = sql_int(refresh->profile);
    if (!refresh->may_worsen)
        check_nothing_lost(db, key, before);
    g_autoptr(json_t) after = read_quality(db, key);
    if (db->error)
        return;
    /* A newer decoder drops made-up records and names. So does finding that a program was replaced.
     * After a refresh has failed, a bad file is the likelier cause. */
    bool is_newer = row_integer(before, "decoder_version") < DECODER_VERSION &&
                    !row_integer(before, "has_failed") && !decoded->set_files_aside;
    bool may_lose_samples = is_newer && profile_has_warning(decoded->profile, "truncated");
    bool may_worsen = refresh->may_worsen || is_newer || decrease(before, after, "disproved") < 0;
    int64_t samples = decrease(before, after, "samples"), named = decrease(before, after, "named");
    int64_t cut = -decrease(before, after, "cut");
    if (samples > 0 && !may_lose_samples)
        error_set(&db->error, ERROR_DECODER_FAILED, "it lost %" G_GINT64_FORMAT " samples",
                  samples);
    else if (named > 0 && !may_worsen)
        error_set(&db->error, ERROR_DECODER_FAILED,
                  "the new files name %" G_GINT64_FORMAT " fewer samples", named);
    /* With sound files, more cut stacks are only guesses that gave way to call-frame rules. */
    else if (cut > 0 && decoded->set_files_aside && !may_worsen)
        error_set(&db->error, ERROR_DECODER_FAILED,
                  "a new file cannot be read, which would cut %" G_GINT64_FORMAT " more stacks",
                  cut);
}

static void dequeue(Db *db, const Refresh *refresh) {
    db_run(db, SQL("DELETE FROM refreshes WHERE profile = ? AND requests = ?",
                   sql_int(refresh->profile), sql_int(refresh->requests)));
    lease_end(db, &refresh->lease);
}

bool store_finish_refresh(Store *store, const Refresh *refresh, const Decoded *decoded,
                          GError **error) {
    Db *db = store_begin_adding(store);
    SqlValue key = sql_int(refresh->profile);
    if (!db_integer(db, SQL("SELECT has_original FROM profiles WHERE key = ?", key)) && !db->error)
        error_set(&db->error, ERROR_NOT_FOUND, "its original was deleted meanwhile");
    g_autoptr(json_t) before = read_quality(db, key);
    store_may_orphan(store, SQL("SELECT hash FROM lookups WHERE profile = ?", key));
    derived_delete(db, key);
    derived_insert(db, key, decoded);
    check_not_worse(db, before, refresh, decoded);
    if (decoded_is_stale(decoded))
        refresh_request(db, key, REFRESH_MUST_IMPROVE);
    dequeue(db, refresh);
    if (!store_end_write(store, error))
        return false;
    store->has_garbage = true;
    return true;
}

bool store_fail_refresh(Store *store, const Refresh *refresh, const char *cause, GError **error) {
    enum {
        BEFORE_THE_OTHERS = -1
    };
    g_autofree char *message =
        g_strdup_printf("decoding it again failed, so the profile is as it was: %s", cause);
    g_autofree char *clean = text_clean(message, strlen(message));
    Db *db = store_begin_write(store);
    db_run(db, SQL("INSERT OR REPLACE INTO warnings SELECT key, ?, 'refresh-failed', ?,"
                   " 'remove the cause, then attach a file to the profile"
                   " or upload the recording again', 0 FROM profiles"
                   " WHERE key = ? AND has_original",
                   sql_int(BEFORE_THE_OTHERS), sql_text(clean), sql_int(refresh->profile)));
    dequeue(db, refresh);
    return store_end_write(store, error);
}
