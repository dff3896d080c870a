#include "storage/catalog/snapshot.h"

#include "decoder/base/error.h"
#include "decoder/model/pack.h"
#include "storage/catalog/damage.h"
#include "storage/db/store_private.h"

enum {
    STEPS_BETWEEN_CHECKS = 100000
};

Snapshot *snapshot_open(Store *store) {
    Snapshot snapshot = {store, store_borrow_reader(store)};
    return g_memdup2(&snapshot, sizeof snapshot);
}

void snapshot_close(Snapshot *snapshot) {
    sqlite3_progress_handler(snapshot->db->connection, 0, NULL, NULL);
    store_return_reader(snapshot->store, snapshot->db);
    g_free(snapshot);
}

static int is_overdue(void *deadline) {
    return !deadline_check(deadline, NULL);
}

void snapshot_set_deadline(Snapshot *snapshot, Deadline *deadline) {
    sqlite3_progress_handler(snapshot->db->connection, STEPS_BETWEEN_CHECKS, is_overdue, deadline);
}

ProfileRef ref_of(const json_t *row) {
    return (ProfileRef){row_integer(row, "time"), row_integer(row, "key")};
}

bool snapshot_find(Snapshot *snapshot, const char *id, ProfileRef *ref, GError **error) {
    g_autoptr(json_t) row =
        db_row(snapshot->db, SQL("SELECT time, key FROM profiles WHERE id = ?", sql_text(id)));
    *ref = ref_of(row);
    return db_check(snapshot->db, error) &&
           (row || fail(error, ERROR_NOT_FOUND, "there is no profile with the id \"%s\"", id));
}

static json_t *labels_of(Db *db, SqlValue key) {
    g_autoptr(json_t) rows =
        db_rows(db, SQL("SELECT name, value FROM labels WHERE profile = ?", key));
    json_t *labels = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        json_object_set(labels, row_text(row, "name"), json_object_get(row, "value"));
    }
    return labels;
}

static json_t *warnings_of(Db *db, SqlValue key) {
    json_t *warnings = db_rows(
        db,
        SQL("SELECT code, message, fix, module FROM warnings WHERE profile = ? ORDER BY position",
            key));
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        json_t *module = db_row(db, SQL("SELECT path, build_id, kind, has_executable FROM modules "
                                        "WHERE profile = ? AND position = ?",
                                        key, sql_int(row_integer(warning, "module"))));
        if (json_object_set_new(warning, "module", module) != 0)
            json_object_del(warning, "module");
    }
    return warnings;
}

static void add_particulars(Db *db, SqlValue key, json_t *profile) {
    json_object_set_new(profile, "threads",
                        db_rows(db, SQL("SELECT pid, tid, comm, samples FROM threads"
                                        " WHERE profile = ? ORDER BY samples DESC, position",
                                        key)));
    json_object_set_new(
        profile, "modules",
        db_rows(db,
                SQL("SELECT path, build_id, kind, samples, unnamed_samples, cut_samples, symbols,"
                    " has_executable, " MODULE_LACKS_A_FILE " AS lacks_a_file"
                    " FROM modules WHERE profile = ? ORDER BY samples DESC, position",
                    key)));
    json_object_set_new(
        profile, "files",
        db_rows(db,
                SQL("SELECT kind, path, nullif(build_id, '') AS build_id, origin, hash AS sha256"
                    " FROM lookups WHERE profile = ? AND hash IS NOT NULL ORDER BY position",
                    key)));
    g_autoptr(GBytes) text =
        db_blob(db, SQL("SELECT details FROM summaries WHERE profile = ?", key));
    g_autoptr(json_t) details =
        text ? json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, NULL) : NULL;
    json_object_update_missing(profile, details);
}

json_t *snapshot_describe(Snapshot *snapshot, ProfileRef ref, Description depth, GError **error) {
    Db *db = snapshot->db;
    SqlValue key = sql_int(ref.key);
    g_autoptr(json_t) profile = db_row(
        db,
        SQL("SELECT id, name, format, strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch') AS time,"
            " iif(key IN (SELECT profile FROM refreshes), 'refreshing', 'ready') AS state,"
            " note, pinned, command, duration, size, has_original, hottest, default_event,"
            " uploader"
            " FROM profiles JOIN summaries ON profile = key WHERE key = ?",
            key));
    row_make_boolean(profile, "pinned");
    row_make_boolean(profile, "has_original");
    json_object_set_new(profile, "labels", labels_of(db, key));
    json_object_set_new(profile, "events",
                        db_rows(db, SQL("SELECT name, recorded_name, unit, samples, weight"
                                        " FROM events WHERE profile = ? ORDER BY position",
                                        key)));
    json_object_set_new(profile, "warnings", warnings_of(db, key));
    if (depth == DESCRIBE_FULLY) {
        add_particulars(db, key, profile);
        damage_add_warnings(snapshot->store, db, key, json_object_get(profile, "warnings"));
    }
    if (!db_check(db, error))
        return NULL;
    if (!profile)
        error_set(error, ERROR_INTERNAL, "a profile in the archive has lost its summary");
    return g_steal_pointer(&profile);
}

Profile *snapshot_load(Snapshot *snapshot, ProfileRef ref, Detail detail, GError **error) {
    g_autoptr(GBytes) packed = NULL;
    if (detail == DETAIL_FUNCTIONS)
        packed = db_blob(snapshot->db,
                         SQL("SELECT packed FROM outlines WHERE profile = ?", sql_int(ref.key)));
    if (!packed)
        packed = db_blob(snapshot->db,
                         SQL("SELECT packed FROM stacks WHERE profile = ?", sql_int(ref.key)));
    if (!db_check(snapshot->db, error))
        return NULL;
    if (!packed)
        error_set(error, ERROR_INTERNAL, "a profile in the archive has lost its stacks");
    return packed ? profile_unpack(packed, error) : NULL;
}

GBytes *snapshot_load_first_view(Snapshot *snapshot, ProfileRef ref) {
    return db_blob(snapshot->db,
                   SQL("SELECT packed FROM first_views WHERE profile = ?", sql_int(ref.key)));
}

GBytes *snapshot_load_chunk(Snapshot *snapshot, ProfileRef ref, unsigned position, GError **error) {
    GBytes *packed = db_blob(
        snapshot->db, SQL("SELECT packed FROM sample_chunks WHERE profile = ? AND position = ?",
                          sql_int(ref.key), sql_int(position)));
    db_check(snapshot->db, error);
    return packed;
}
