#include "storage/profiles.h"

#include <unistd.h>

#include "storage/store_private.h"

static SqlValue sql_name(const Profile *profile, Name name) {
    return sql_text(profile_text(profile, name));
}

static SqlValue sql_name_or_null(const Profile *profile, Name name) {
    return sql_text(name ? profile_text(profile, name) : NULL);
}

static void insert_summary(Db *db, SqlValue key, const Decoded *decoded) {
    const Profile *profile = decoded->profile;
    g_autofree char *details = json_dumps(profile->details, JSON_COMPACT);
    db_run(db, SQL("INSERT INTO summaries VALUES (?, ?, ?, ? / 1e9, ?, ?, ?)", key,
                   sql_name(profile, profile->format), sql_name(profile, profile->command),
                   sql_count(profile->last_time - profile->first_time),
                   sql_name(profile, profile->events.at[profile->default_event].name),
                   sql_text(decoded->hottest), sql_text(details)));
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const Event *event = &profile->events.at[i];
        db_run(db, SQL("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", key, sql_int(i),
                       sql_name(profile, event->name), sql_name(profile, event->recorded_name),
                       sql_name(profile, event->unit), sql_count(event->samples),
                       sql_count(event->weight)));
    }
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        const Warning *warning = &profile->warnings.at[i];
        db_run(db, SQL("INSERT INTO warnings VALUES (?, ?, ?, ?, ?)", key, sql_int(i),
                       sql_name(profile, warning->code), sql_name(profile, warning->message),
                       sql_name(profile, warning->fix)));
    }
}

static void insert_threads(Db *db, SqlValue key, const Profile *profile) {
    g_autofree uint64_t *samples = g_new0(uint64_t, profile->threads.count);
    for (uint32_t i = 0; i < profile->tallies.count; i++)
        samples[profile->tallies.at[i].thread] += profile->tallies.at[i].samples;
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.at[i];
        db_run(db, SQL("INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?)", key, sql_int(i),
                       sql_int(thread->pid), sql_int(thread->tid), sql_name(profile, thread->comm),
                       sql_count(samples[i])));
    }
}

static void insert_modules(Db *db, SqlValue key, const Profile *profile) {
    for (uint32_t i = 1; i < profile->modules.count; i++) {
        const Module *module = &profile->modules.at[i];
        db_run(db, SQL("INSERT INTO modules VALUES (?, ?, ?, ?, ?, ?, ?)", key, sql_int(i),
                       sql_name(profile, module->path), sql_name_or_null(profile, module->build_id),
                       sql_name_or_null(profile, module->symbols), sql_count(module->samples),
                       sql_count(module->unnamed_samples)));
    }
}

static void insert_totals(Db *db, SqlValue key, const Decoded *decoded) {
    for (uint32_t i = 0; i < decoded->totals.count; i++) {
        const FunctionTotal *total = &decoded->totals.at[i];
        SqlValue name = sql_text(total->function);
        int64_t function = db_integer(db, SQL("SELECT key FROM functions WHERE name = ?", name));
        if (!function) {
            db_run(db, SQL("INSERT INTO functions (name) VALUES (?)", name));
            function = sqlite3_last_insert_rowid(db->connection);
        }
        db_run(db,
               SQL("INSERT INTO function_totals VALUES (?, ?, ?, ?, ?)", key, sql_int(total->event),
                   sql_int(function), sql_count(total->self), sql_count(total->total)));
    }
}

static void insert_decoded(Db *db, SqlValue key, const Decoded *decoded) {
    insert_summary(db, key, decoded);
    insert_threads(db, key, decoded->profile);
    insert_modules(db, key, decoded->profile);
    insert_totals(db, key, decoded);
    db_run(db, SQL("INSERT INTO stacks VALUES (?, ?)", key, sql_blob(decoded->packed)));
    for (unsigned i = 0; i < chunk_log_count(decoded->chunks) && !db->error; i++) {
        g_autoptr(GBytes) chunk = chunk_log_read(decoded->chunks, i, &db->error);
        if (chunk)
            db_run(db, SQL("INSERT INTO sample_chunks VALUES (?, ?, ?)", key, sql_int(i),
                           sql_blob(chunk)));
    }
}

static void insert_labels(Db *db, SqlValue key, GHashTable *given, const Profile *profile) {
    const char *insert = "INSERT OR IGNORE INTO labels VALUES (?, ?, ?)";
    GHashTableIter each;
    g_hash_table_iter_init(&each, given);
    for (gpointer name = NULL, value = NULL; g_hash_table_iter_next(&each, &name, &value);)
        db_run(db, SQL(insert, key, sql_text(name), sql_text(value)));
    for (uint32_t i = 0; i < profile->labels.count; i++)
        db_run(db, SQL(insert, key, sql_name(profile, profile->labels.at[i].key),
                       sql_name(profile, profile->labels.at[i].value)));
}

bool store_add_profile(Store *store, const NewProfile *new, const Decoded *decoded, ProfileId *id,
                       GError **error) {
    *id = store_random_id();
    /* The original goes first: after a crash, one without a profile is only a leftover. */
    bool added = !new->keep_original || spool_keep(new->original, id, error);
    if (added) {
        Db *db = store_begin_write(store);
        db_run(db, SQL("INSERT INTO profiles (id, name, time, uploaded, size, has_original)"
                       " VALUES (?, ?, ?, strftime('%s'), ?, ?)",
                       sql_text(id->text), sql_text(new->name), sql_int(new->time),
                       sql_count(spool_size(new->original)), sql_int(new->keep_original)));
        SqlValue key = sql_int(sqlite3_last_insert_rowid(db->connection));
        insert_labels(db, key, new->labels, decoded->profile);
        insert_decoded(db, key, decoded);
        added = store_end_write(store, error);
    }
    if (!added)
        unlinkat(store->originals, id->text, 0);
    return added;
}
