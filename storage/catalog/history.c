#include "storage/catalog/history.h"

#include "decoder/base/error.h"
#include "storage/db/store_private.h"

/* clang-format off */
/* The event called ?2 in each of the profiles ?1. Its own name wins over a recorded one. */
#define NAMED_EVENTS                                                                               \
    " FROM json_each(?1) AS wanted CROSS JOIN events ON events.profile = wanted.value"             \
    " AND position = (SELECT position FROM events WHERE profile = wanted.value"                    \
    "  AND ?2 IN (name, recorded_name) ORDER BY name != ?2, position LIMIT 1)"

/* Those of them whose unit is ?3. */
#define WITH_CHOSEN                                                                                \
    "WITH chosen AS (SELECT wanted.key AS place, profile, position, weight" NAMED_EVENTS           \
    " WHERE unit = ?3) "

static const char select_points[] = WITH_CHOSEN
    "SELECT id AS profile, name, strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch') AS time,"
    " coalesce(self, 0) AS self, coalesce(total, 0) AS total, weight"
    " FROM chosen CROSS JOIN profiles ON key = chosen.profile"
    " LEFT JOIN function_totals AS totals ON totals.profile = chosen.profile AND event = position"
    "  AND function = (SELECT key FROM functions WHERE name = ?4)"
    " ORDER BY place DESC";

#define SELECT_FUNCTIONS WITH_CHOSEN                                                               \
    "SELECT histogram(function) FROM chosen CROSS JOIN function_totals AS totals"                  \
    " ON totals.profile = chosen.profile AND event = position"
/* clang-format on */

/* Up to this many functions are looked up in each profile; for more, reading it all is quicker. */
enum {
    MOST_LOOKED_UP = 150
};

typedef struct {
    char *keys;
    json_t *reply;
    const char *event; /* as it is to be looked for */
} Scope;

static void scope_clear(Scope *scope) {
    g_free(scope->keys);
    json_decref(scope->reply);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

/* The newest profile that has the event fixes its unit, as in every query. */
static void find_scope(Db *db, Span span, Scope *scope) {
    scope->keys = refs_to_json(span.refs);
    SqlValue keys = sql_text(scope->keys);
    g_autoptr(json_t) newest = db_row(
        db,
        SQL("SELECT default_event FROM summaries WHERE profile = json_extract(?, '$[0]')", keys));
    const char *wanted = span.event ? span.event : row_text(newest, "default_event");
    scope->reply =
        db_row(db, SQL("SELECT name AS event, unit" NAMED_EVENTS " ORDER BY wanted.key LIMIT 1",
                       keys, sql_text(wanted)));
    if (!scope->reply && span.refs->count && !db->error)
        error_set(&db->error, ERROR_BAD_PARAMETER,
                  "event: no selected profile has an event called \"%s\"", wanted);
    if (!scope->reply)
        scope->reply = json_pack("{sn sn}", "event", "unit");
    scope->event = span.event ? span.event : row_text(scope->reply, "event");
    int64_t count =
        db_integer(db, SQL(WITH_CHOSEN "SELECT count(*) FROM chosen", keys, sql_text(scope->event),
                           sql_text(row_text(scope->reply, "unit"))));
    json_object_set_new(scope->reply, "profiles", json_integer(count));
    json_object_set_new(scope->reply, "skipped", json_integer(span.refs->count - count));
}

#define SCOPE_VALUES(scope)                                                                        \
    sql_text((scope).keys), sql_text((scope).event), sql_text(row_text((scope).reply, "unit"))

json_t *history_trend(Snapshot *snapshot, Span span, const char *function, GError **error) {
    Db *db = snapshot->db;
    g_auto(Scope) scope = {0};
    find_scope(db, span, &scope);
    json_object_set_new(scope.reply, "points",
                        db_rows(db, SQL(select_points, SCOPE_VALUES(scope), sql_text(function))));
    return db_check(db, error) ? json_incref(scope.reply) : NULL;
}

typedef struct {
    int64_t function;
    uint32_t profiles;
} Found;

static int by_profiles(const void *left, const void *right) {
    const Found *a = left, *b = right;
    return a->profiles != b->profiles ? ORDER(b->profiles, a->profiles)
                                      : ORDER(a->function, b->function);
}

json_t *history_search(Snapshot *snapshot, Span span, const char *text, unsigned limit,
                       GError **error) {
    Db *db = snapshot->db;
    g_auto(Scope) scope = {0};
    find_scope(db, span, &scope);
    size_t size = (size_t)db_integer(db, SQL("SELECT max(key) + 1 FROM functions"));
    g_autofree uint32_t *matches = db_histogram(
        db, SQL("SELECT histogram(key) FROM functions WHERE instr(name, ?)", sql_text(text)), size);
    g_autoptr(json_t) keys = json_array();
    for (size_t key = 0; key < size && json_array_size(keys) <= MOST_LOOKED_UP; key++)
        if (matches[key])
            json_array_append_new(keys, json_integer((json_int_t)key));
    g_autofree char *few = json_dumps(keys, JSON_COMPACT);
    g_autofree uint32_t *counts =
        json_array_size(keys) > MOST_LOOKED_UP
            ? db_histogram(db, SQL(SELECT_FUNCTIONS, SCOPE_VALUES(scope)), size)
            : db_histogram(db,
                           SQL(SELECT_FUNCTIONS
                               " AND function IN (SELECT value FROM json_each(?4))",
                               SCOPE_VALUES(scope), sql_text(few)),
                           size);

    Vec(Found) found = {0};
    for (size_t key = 0; key < size; key++)
        if (matches[key] && counts[key])
            vec_push(&found, (Found){(int64_t)key, counts[key]});
    vec_sort(&found, by_profiles);
    json_t *rows = json_array();
    for (uint32_t i = 0; i < found.count && (!limit || i < limit); i++)
        json_array_append_new(
            rows, db_row(db, SQL("SELECT name, ? AS profiles FROM functions WHERE key = ?",
                                 sql_int(found.at[i].profiles), sql_int(found.at[i].function))));
    json_object_set_new(scope.reply, "matches", json_integer(found.count));
    json_object_set_new(scope.reply, "rows", rows);
    vec_clear(&found);
    return db_check(db, error) ? json_incref(scope.reply) : NULL;
}
