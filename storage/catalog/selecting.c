/* The part of snapshot.h that picks profiles. */
#include "storage/catalog/snapshot.h"
#include "storage/db/store_private.h"

char *refs_to_json(const ProfileRefs *refs) {
    GString *list = g_string_new("[");
    for (uint32_t i = 0; i < refs->count; i++)
        g_string_append_printf(list, "%s%" G_GINT64_FORMAT, i ? "," : "", refs->at[i].key);
    return g_string_free(g_string_append_c(list, ']'), FALSE);
}

/* A statement put together from fixed pieces. What users wrote is only ever in its values. */
typedef struct {
    GString *text;
    Vec(SqlValue) values;
    GPtrArray *strings;
} Statement;

static void append(Statement *statement, Sql piece) {
    g_string_append(statement->text, piece.text);
    for (const SqlValue *value = piece.values; value->type != SQL_END; value++)
        vec_push(&statement->values, *value);
}

static SqlValue own_text(Statement *statement, char *text) {
    g_ptr_array_add(statement->strings, text);
    return sql_text(text);
}

static void append_conditions(Statement *statement, const ProfileFilter *filter,
                              const ProfileRefs *named) {
    if (filter->after)
        append(statement, SQL(" AND (time, key) < (?, ?)", sql_int(filter->after->time),
                              sql_int(filter->after->key)));
    if (named->count)
        append(statement, SQL(" AND key IN (SELECT value FROM json_each(?))",
                              own_text(statement, refs_to_json(named))));
    for (uint32_t i = 0; i < filter->matches.count; i++) {
        const LabelMatch *match = &filter->matches.at[i];
        append(statement, SQL(" AND (coalesce((SELECT value FROM labels WHERE profile = "
                              "profiles.key AND name = ?), '')"
                              " IN (SELECT value FROM json_each(?))) != ?",
                              sql_text(match->name),
                              own_text(statement, json_dumps(match->values, JSON_COMPACT)),
                              sql_int(match->negated)));
    }
    if (filter->text)
        append(statement, SQL(" AND instr(lower(name || char(10) || note || char(10) ||"
                              " (SELECT command FROM summaries WHERE profile = key) || char(10) ||"
                              " coalesce((SELECT group_concat(name || '=' || value, char(10)) FROM "
                              "labels WHERE profile = key), '')),"
                              " lower(?))",
                              sql_text(filter->text)));
}

static void select_refs(Db *db, const ProfileFilter *filter, const ProfileRefs *named,
                        ProfileRefs *refs) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    Statement statement = {.text = text, .strings = strings};
    append(&statement, SQL("SELECT time, key FROM profiles WHERE time BETWEEN ? AND ?",
                           sql_int(filter->from), sql_int(filter->to)));
    append_conditions(&statement, filter, named);
    append(&statement, SQL(" ORDER BY time DESC, key DESC LIMIT ?", sql_int(filter->limit)));
    vec_push(&statement.values, (SqlValue){.type = SQL_END});
    g_autoptr(json_t) rows = db_rows(db, (Sql){text->str, statement.values.at});
    for (size_t i = 0; i < json_array_size(rows); i++)
        vec_push(refs, ref_of(json_array_get(rows, i)));
    vec_clear(&statement.values);
}

bool snapshot_select(Snapshot *snapshot, const ProfileFilter *filter, ProfileRefs *refs,
                     GError **error) {
    ProfileRefs named = {0};
    bool found = true;
    for (unsigned i = 0; found && filter->ids && i < filter->ids->len; i++) {
        ProfileRef ref;
        found = snapshot_find(snapshot, filter->ids->pdata[i], &ref, error);
        vec_push(&named, ref);
    }
    if (found)
        select_refs(snapshot->db, filter, &named, refs);
    vec_clear(&named);
    return found && db_check(snapshot->db, error);
}

json_t *snapshot_label_values(Snapshot *snapshot, const char *name, GError **error) {
    g_autoptr(json_t) rows = db_rows(
        snapshot->db, SQL("SELECT DISTINCT value FROM labels WHERE name = ?", sql_text(name)));
    g_autoptr(json_t) values = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(values, json_object_get(json_array_get(rows, i), "value"));
    return db_check(snapshot->db, error) ? g_steal_pointer(&values) : NULL;
}

json_t *snapshot_labels(Snapshot *snapshot, const ProfileRefs *refs, GError **error) {
    g_autofree char *keys = refs_to_json(refs);
    g_autoptr(json_t) rows = db_rows(
        snapshot->db, SQL("SELECT DISTINCT name, labels.value AS value FROM json_each(?) AS wanted"
                          " CROSS JOIN labels ON profile = wanted.value ORDER BY 1, 2",
                          sql_text(keys)));
    g_autoptr(json_t) labels = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = row_text(row, "name");
        if (!json_object_get(labels, name))
            json_object_set_new(labels, name, json_array());
        json_array_append(json_object_get(labels, name), json_object_get(row, "value"));
    }
    return db_check(snapshot->db, error) ? g_steal_pointer(&labels) : NULL;
}

json_t *snapshot_events(Snapshot *snapshot, const ProfileRefs *refs, GError **error) {
    g_autofree char *keys = refs_to_json(refs);
    g_autoptr(json_t) rows =
        db_rows(snapshot->db,
                SQL("SELECT name, count(*) AS profiles FROM json_each(?) AS wanted"
                    " CROSS JOIN events ON profile = wanted.value GROUP BY 1 ORDER BY 2 DESC, 1",
                    sql_text(keys)));
    return db_check(snapshot->db, error) ? g_steal_pointer(&rows) : NULL;
}

int snapshot_open_source(Snapshot *snapshot, const ProfileRefs *refs, const char *path) {
    g_autofree char *keys = refs_to_json(refs);
    g_autoptr(json_t) row = db_row(
        snapshot->db, SQL("SELECT hash FROM json_each(?) AS wanted CROSS JOIN attachments"
                          " ON profile = wanted.value AND attachments.path = ? AND role = 'other'"
                          " ORDER BY wanted.key LIMIT 1",
                          sql_text(keys), sql_text(path)));
    FileHash hash = file_hash_of(row);
    return store_open_file(snapshot->store, &hash);
}
