#include "storage/db/wait_spans.h"

#include "decoder/model/events.h"
#include "decoder/model/pack.h"
#include "decoder/model/samples.h"
#include "decoder/model/waits.h"

static Profile *load(Db *db, Sql sql) {
    g_autoptr(GBytes) packed = db_blob(db, sql);
    return packed ? profile_unpack(packed, NULL) : NULL;
}

/* Works the profile's span out afresh from its samples. False if they are damaged or untimed. */
static bool measure(Db *db, SqlValue key, Profile *profile) {
    TimeMark marks[MAX_EVENTS];
    for (uint32_t i = 0; i < profile->events.count; i++)
        marks[i] = event_time_mark(profile, i);
    profile->first_time = profile->last_time = 0;
    g_autofree SampleChunk *chunk = g_new(SampleChunk, 1);
    for (unsigned position = 0;; position++) {
        g_autoptr(GBytes) packed =
            db_blob(db, SQL("SELECT packed FROM sample_chunks WHERE profile = ? AND position = ?",
                            key, sql_int(position)));
        if (!packed)
            return position > 0;
        if (!sample_chunk_unpack(packed, profile, 1 << COLUMN_TIME | 1 << COLUMN_WEIGHT, chunk,
                                 NULL))
            return false;
        for (uint32_t i = 0; i < chunk->count; i++) {
            uint32_t event = profile->tallies.at[chunk->column[COLUMN_TALLY][i]].event;
            profile_cover(profile, sample_interval(marks[event], chunk->column[COLUMN_TIME][i],
                                                   chunk->column[COLUMN_WEIGHT][i]));
        }
    }
}

static void migrate_profile(Db *db, SqlValue key) {
    g_autoptr(Profile) profile = load(db, SQL("SELECT packed FROM stacks WHERE profile = ?", key));
    if (!profile || !measure(db, key, profile))
        return;
    g_autoptr(GBytes) packed = profile_pack(profile);
    db_run(db, SQL("UPDATE stacks SET packed = ? WHERE profile = ?", sql_blob(packed), key));
    db_run(db, SQL("UPDATE summaries SET duration = ? / 1e9 WHERE profile = ?",
                   sql_count(profile->last_time - profile->first_time), key));

    g_autoptr(Profile) outline =
        load(db, SQL("SELECT packed FROM outlines WHERE profile = ?", key));
    if (!outline)
        return;
    outline->first_time = profile->first_time;
    outline->last_time = profile->last_time;
    g_autoptr(GBytes) packed_outline = profile_pack(outline);
    db_run(db,
           SQL("UPDATE outlines SET packed = ? WHERE profile = ?", sql_blob(packed_outline), key));
}

void wait_spans_migrate(Db *db) {
    g_autoptr(json_t) rows =
        db_rows(db, SQL("SELECT DISTINCT profile FROM events WHERE name = '" OFF_CPU_EVENT
                        "' OR recorded_name GLOB '" PERF_OFF_CPU "*'"));
    for (size_t i = 0; i < json_array_size(rows); i++)
        migrate_profile(db, sql_int(row_integer(json_array_get(rows, i), "profile")));
}
