#include "storage/series/slice_rows.h"

#include "decoder/base/error.h"
#include "decoder/base/hash.h"
#include "storage/db/cursor.h"
#include "storage/series/slice_totals.h"

#define ACTIVE_MS HOUR_MS
#define LONGEST_GAP (2 * HOUR_MS) /* that is taken for a slice's length */
#define USUAL_LENGTH (10 * SECOND_MS)
#define COUNT_LIFETIME (10 * G_TIME_SPAN_SECOND)

static int64_t now_ms(void) {
    return g_get_real_time() / 1000;
}

SeriesCounts series_counts_new(SeriesLimits limits) {
    return (SeriesCounts){limits, g_hash_table_new_full(hash_string, g_str_equal, g_free, g_free)};
}

void series_counts_clear(SeriesCounts *counts) {
    g_hash_table_unref(counts->by_service);
}

static int64_t *active_series(Db *db, SeriesCounts *counts, const char *service) {
    int64_t *count = g_hash_table_lookup(counts->by_service, service);
    if (count)
        return count;
    SqlValue since = sql_int(now_ms() - ACTIVE_MS);
    count = g_new(int64_t, 1);
    *count = db_integer(db, *service ? SQL("SELECT count(*) FROM label_sets JOIN series"
                                           " ON label_set = key WHERE service = ? AND arrived > ?",
                                           sql_text(service), since)
                                     : SQL("SELECT count(*) FROM series WHERE arrived > ?", since));
    g_hash_table_insert(counts->by_service, g_strdup(service), count);
    return count;
}

static bool admit_series(Db *db, SeriesCounts *counts, const char *service, GError **refusal) {
    if (g_get_monotonic_time() > counts->counted + COUNT_LIFETIME) {
        g_hash_table_remove_all(counts->by_service);
        counts->counted = g_get_monotonic_time();
    }
    int64_t *own = active_series(db, counts, service), *all = active_series(db, counts, "");
    if (*own >= counts->limits.per_service)
        return fail(refusal, ERROR_OVER_LIMIT,
                    "the service \"%s\" has had %u series within an hour (--max-service-series); "
                    "a value that changes within a process, such as a request's id, belongs in a "
                    "tag and not in a label",
                    service, counts->limits.per_service);
    if (*all >= counts->limits.total)
        return fail(refusal, ERROR_OVER_LIMIT,
                    "the server has had %u series within an hour (--max-series)",
                    counts->limits.total);
    ++*own;
    ++*all;
    return true;
}

static uint32_t label_set_key(Db *db, const Slice *slice) {
    SqlValue labels = sql_text(slice->labels);
    int64_t key = db_integer(db, SQL("SELECT key FROM label_sets WHERE labels = ?", labels));
    if (!key)
        key = db_integer(db, SQL("INSERT INTO label_sets (service, labels) VALUES (?, ?)"
                                 " RETURNING key",
                                 sql_text(slice->service), labels));
    return (uint32_t)key;
}

static uint32_t event_key(Db *db, const SliceEvent *event) {
    SqlValue name = sql_text(event->name), unit = sql_text(event->unit),
             is_level = sql_int(event->is_level);
    int64_t key = db_integer(
        db, SQL("SELECT key FROM series_events WHERE name = ? AND unit = ? AND is_level = ?", name,
                unit, is_level));
    if (!key)
        key = db_integer(db, SQL("INSERT INTO series_events (name, unit, is_level)"
                                 " VALUES (?, ?, ?) RETURNING key",
                                 name, unit, is_level));
    return (uint32_t)key;
}

/* Both are 0 for a new series. */
typedef struct {
    int64_t last, arrived;
} SeriesState;

static SeriesState state_of(Db *db, uint32_t label_set, uint32_t event) {
    g_auto(DbCursor) row =
        db_query(db, SQL("SELECT last, arrived FROM series WHERE label_set = ? AND event = ?",
                         sql_int(label_set), sql_int(event)));
    return db_next(&row) ? (SeriesState){column_int(&row, 0), column_int(&row, 1)}
                         : (SeriesState){0};
}

/* A heap is a snapshot, and has no length. Taking the sender's interval for one makes the slices of
 * all processes cover the same time, so that they are added and not averaged. */
static uint64_t implied_length(const Slice *slice, SeriesState state) {
    int64_t gap = slice->start - state.last;
    return (uint64_t)(gap > 0 && gap <= LONGEST_GAP ? gap : USUAL_LENGTH);
}

static void update_series(Db *db, const Part *part, uint32_t event, uint64_t period) {
    db_run(db,
           SQL("INSERT INTO series VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6)"
               " ON CONFLICT (label_set, event) DO UPDATE SET period = ?3, arrived = ?6,"
               " first = min(first, ?4), last = max(last, ?4), ended = max(ended, ?5)",
               sql_int(part->label_set), sql_int(event), sql_count(period), sql_int(part->first),
               sql_int(part->first + (int64_t)part->length), sql_int(part->arrived)));
}

/* An average over an hour needs every level that lasts into that hour. */
static void continue_levels(Db *db, Part part) {
    int64_t end = part.first + (int64_t)part.length, window = tier_window(TIER_SLICES);
    part.is_continued = true;
    while ((part.window += window) < round_down(end, SECOND_MS)) {
        part.first = part.window;
        part.length = (uint64_t)(end - part.first);
        part_insert(db, &part);
    }
}

static bool is_repeated(Db *db, const Slice *slice, uint32_t label_set) {
    db_run(db, SQL("INSERT INTO series_digests VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                   sql_int(slice->has_id ? 0 : slice->start), sql_int(label_set),
                   sql_count(slice->digest)));
    return !sqlite3_changes(db->connection);
}

SliceOutcome slice_insert(Db *db, SeriesCounts *counts, const Slice *slice, const char *object,
                          uint64_t offset, GError **refusal) {
    if (slice->start < series_horizons(db).expired)
        return SLICE_EXPIRED;
    Part part = {.service = slice->service,
                 .object = object,
                 .window = round_down(slice->start, tier_window(TIER_SLICES)),
                 .first = slice->start,
                 .arrived = now_ms(),
                 .size = slice->size,
                 .is_logged = true,
                 .label_set = label_set_key(db, slice),
                 .offset = offset,
                 .length = (uint64_t)slice->length};
    if (is_repeated(db, slice, part.label_set))
        return SLICE_REPEATED;
    g_autoptr(GString) totals = g_string_new(NULL);
    bool has_level = false;
    for (uint32_t i = 0; i < slice->events.count; i++) {
        const SliceEvent *event = &slice->events.at[i];
        uint32_t key = event_key(db, event);
        SeriesState state = state_of(db, part.label_set, key);
        if (state.arrived <= part.arrived - ACTIVE_MS &&
            !admit_series(db, counts, slice->service, refusal))
            return SLICE_REFUSED;
        if (!part.length)
            part.length = implied_length(slice, state);
        update_series(db, &part, key, event->period);
        slice_total_append(totals,
                           (SliceTotal){key, event->is_level, event->samples, event->weight});
        has_level |= event->is_level;
    }
    part.totals = totals->str;
    part_insert(db, &part);
    for (uint32_t i = 0; i < slice->builds.count; i++)
        series_builds_note(db, slice->service, &slice->builds.at[i],
                           part.first + (int64_t)part.length);
    if (has_level)
        continue_levels(db, part);
    return SLICE_STORED;
}
