#include "storage/catalog/worth.h"

#include "decoder/base/error.h"
#include "decoder/decode.h"
#include "decoder/model/module_facts.h"

#define LOOKUP_NAME "kind || ' ' || build_id || ' ' || path"

json_t *worth_of(Db *db, SqlValue key) {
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

static int64_t fall(const json_t *before, const json_t *after, const char *count) {
    return row_integer(before, count) - row_integer(after, count);
}

void worth_check(Db *db, const json_t *before, const Refresh *refresh, const Decoded *decoded) {
    SqlValue key = sql_int(refresh->profile);
    if (!refresh->may_worsen)
        check_nothing_lost(db, key, before);
    g_autoptr(json_t) after = worth_of(db, key);
    if (db->error)
        return;
    /* A newer decoder drops made-up records and names. So does finding that a program was replaced.
     * After a refresh has failed, a bad file is the likelier cause. */
    bool is_newer = row_integer(before, "decoder_version") < DECODER_VERSION &&
                    !row_integer(before, "has_failed") && !decoded->set_files_aside;
    bool may_lose_samples = is_newer && profile_has_warning(decoded->profile, "truncated");
    bool may_worsen = refresh->may_worsen || is_newer || fall(before, after, "disproved") < 0;
    int64_t samples = fall(before, after, "samples"), named = fall(before, after, "named");
    int64_t cut = -fall(before, after, "cut");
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
