#include "storage/series/level_spans.h"

#include "storage/db/cursor.h"
#include "storage/series/reported.h"

#define OF_SERIES "series_level_spans WHERE label_set = ? AND event = ?"

/* All 0 if there is none. */
static ReportedSpan first_span(Db *db, Sql sql) {
    g_auto(DbCursor) row = db_query(db, sql);
    return db_next(&row) ? (ReportedSpan){column_int(&row, 0), column_int(&row, 1)}
                         : (ReportedSpan){0};
}

/* Spans that touch are joined, so a series has one for each outage. */
bool level_span_claim(Db *db, uint32_t label_set, uint32_t event, SliceTimes *times) {
    SqlValue labels = sql_int(label_set), key = sql_int(event);
    ReportedSpan span = {times->level_start / SECOND_MS, times->level_end / SECOND_MS};
    ReportedSpan before = first_span(db, SQL("SELECT start, ended FROM " OF_SERIES
                                             " AND start <= ? ORDER BY start DESC LIMIT 1",
                                             labels, key, sql_int(span.start)));
    ReportedSpan after = first_span(db, SQL("SELECT start, ended FROM " OF_SERIES
                                            " AND start > ? ORDER BY start LIMIT 1",
                                            labels, key, sql_int(span.start)));
    if (before.end >= span.start) {
        times->level_start = MAX(times->level_start, before.end * SECOND_MS);
        span.start = before.start;
    }
    if (times->level_start / SECOND_MS >= span.end)
        return false;
    if (after.end && after.start <= span.end) {
        times->level_end = after.start * SECOND_MS;
        span.end = after.end;
        db_run(db,
               SQL("DELETE FROM " OF_SERIES " AND start = ?", labels, key, sql_int(after.start)));
    }
    db_run(db, SQL("INSERT INTO series_level_spans VALUES (?, ?, ?, ?)"
                   " ON CONFLICT (label_set, event, start) DO UPDATE SET ended = excluded.ended",
                   labels, key, sql_int(span.start), sql_int(span.end)));
    return true;
}
