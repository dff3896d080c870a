#include "storage/catalog/history.h"

#include "decoder/base/error.h"
#include "decoder/model/family.h"
#include "storage/catalog/function_names.h"
#include "storage/catalog/packed_totals.h"
#include "storage/catalog/sql_parts.h"
#include "storage/catalog/transaction.h"
#include "storage/db/cursor.h"

/* clang-format off */
/* The event called ?2 in each of the profiles ?1. Its own name wins over a recorded one. */
#define NAMED_EVENTS                                                                               \
    " FROM " EACH_NUMBER("?1") " CROSS JOIN events WHERE events.profile = number"                  \
    " AND position = (SELECT position FROM events WHERE profile = number"                          \
    "  AND ?2 IN (name, recorded_name) ORDER BY name != ?2, position LIMIT 1)"

/* Those of them whose unit is ?3, and whose totals are by the family rules ?4. */
#define WITH_CHOSEN                                                                                \
    "WITH chosen AS (SELECT place AS age, profile, position, weight, samples" NAMED_EVENTS         \
    " AND unit = ?3 AND (SELECT version FROM totals_versions WHERE profile = number) = ?4) "

#define CHOSEN_VALUES(history)                                                                     \
    sql_text((history)->keys), sql_text((history)->event), sql_text((history)->coverage.unit),     \
    sql_int(FAMILY_RULES_VERSION)

#define OF_CHOSEN "totals.profile = chosen.profile AND totals.event = position"
#define ROW_WITH(function) ROW_WITH_FUNCTION("chosen.profile", "position", function)

static const char select_points[] = WITH_CHOSEN
    "SELECT id, name, time, key, position, duration, packed, weight, samples, age"
    " FROM chosen CROSS JOIN profiles CROSS JOIN summaries"
    " LEFT JOIN function_totals AS totals ON " OF_CHOSEN " AND first_function = " ROW_WITH("?5")
    " WHERE key = chosen.profile AND summaries.profile = key ORDER BY age DESC";

#define ALL_TOTALS WITH_CHOSEN                                                                     \
    "SELECT packed FROM chosen CROSS JOIN function_totals AS totals WHERE " OF_CHOSEN

/* The rows that can have any of the functions ?5. */
static const char select_some_totals[] = ALL_TOTALS
    " AND first_function IN (SELECT " ROW_WITH("number") " FROM " EACH_NUMBER("?5") ")";
/* clang-format on */

/* Up to this many names are looked up in each profile; for more, reading it all is quicker. */
enum {
    MOST_LOOKED_UP = 20
};

struct History {
    Db *db;
    char *keys;  /* the profiles', as a JSON array */
    char *event; /* as it is to be looked for */
    HistoryCoverage coverage;
};

static char *default_event(Db *db, const ProfileRefs *refs) {
    g_auto(DbCursor) row = db_query(db, SQL("SELECT default_event FROM summaries WHERE profile = ?",
                                            sql_int(refs->count ? refs->at[0].key : 0)));
    return g_strdup(db_next(&row) ? column_text(&row, 0) : "");
}

static bool find_event(History *self, const char *wanted) {
    g_auto(DbCursor) row =
        db_query(self->db, SQL("SELECT name, unit" NAMED_EVENTS " ORDER BY place LIMIT 1",
                               sql_text(self->keys), sql_text(wanted)));
    if (!db_next(&row))
        return false;
    self->coverage.event = g_strdup(column_text(&row, 0));
    self->coverage.unit = g_strdup(column_text(&row, 1));
    return true;
}

History *history_open(Snapshot *snapshot, const ProfileRefs *refs, const char *event,
                      GError **error) {
    g_autoptr(History) self = g_new0(History, 1);
    Db *db = self->db = snapshot->db;
    self->keys = refs_to_json(refs);
    g_autofree char *wanted = event ? g_strdup(event) : default_event(db, refs);
    if (!find_event(self, wanted) && refs->count && !db->error)
        error_set(&db->error, ERROR_BAD_PARAMETER,
                  "event: no selected profile has an event called \"%s\"", wanted);
    self->event = g_strdup(event ? event : self->coverage.event);
    self->coverage.profiles = (unsigned)db_integer(
        db, SQL(WITH_CHOSEN "SELECT count(*) FROM chosen", CHOSEN_VALUES(self)));
    self->coverage.skipped = refs->count - self->coverage.profiles;
    return db_check(db, error) ? g_steal_pointer(&self) : NULL;
}

void history_close(History *history) {
    g_free(history->keys);
    g_free(history->event);
    g_free(history->coverage.event);
    g_free(history->coverage.unit);
    g_free(history);
}

const HistoryCoverage *history_coverage(const History *history) {
    return &history->coverage;
}

static void add_labels(const History *history, TrendPoints *points) {
    g_autoptr(json_t) by_index = json_array();
    for (unsigned i = 0; i < history->coverage.profiles + history->coverage.skipped; i++)
        json_array_append_new(by_index, json_object());
    g_auto(DbCursor) row = db_query(
        history->db, SQL("SELECT place, name, value FROM " EACH_NUMBER(
                             "?") " CROSS JOIN labels WHERE profile = number ORDER BY name",
                         sql_text(history->keys)));
    while (db_next(&row))
        json_object_set_new(json_array_get(by_index, column_count(&row, 0)), column_text(&row, 1),
                            json_string(column_text(&row, 2)));
    for (uint32_t i = 0; i < points->count; i++) {
        g_autofree char *labels =
            json_dumps(json_array_get(by_index, points->at[i].index), JSON_COMPACT);
        points->at[i].labels = strings_add(&points->strings, labels);
    }
}

static StoredTotal total_in(const DbCursor *row, int column, uint64_t function) {
    g_auto(PackedTotals) totals = packed_totals_in(row, column);
    while (packed_totals_next(&totals))
        if (totals.current.function == function)
            return totals.current;
    return (StoredTotal){0};
}

bool history_trend(const History *history, const char *function, TrendPoints *points,
                   GError **error) {
    int64_t key = db_integer(history->db,
                             SQL("SELECT key FROM functions WHERE name = ?", sql_text(function)));
    g_auto(DbCursor) row =
        db_query(history->db, SQL(select_points, CHOSEN_VALUES(history), sql_int(key)));
    while (db_next(&row)) {
        uint64_t weight = column_count(&row, 7);
        StoredTotal total = function ? total_in(&row, 6, (uint64_t)key)
                                     : (StoredTotal){.self = weight, .total = weight};
        vec_push(points, (TrendPoint){.profile_id = column_copy(&row, 0, &points->strings),
                                      .profile_name = column_copy(&row, 1, &points->strings),
                                      .ref = {column_int(&row, 2), column_int(&row, 3)},
                                      .index = (unsigned)column_int(&row, 9),
                                      .event = (unsigned)column_int(&row, 4),
                                      .duration = column_real(&row, 5),
                                      .self = total.self,
                                      .total = total.total,
                                      .weight = weight,
                                      .samples = column_count(&row, 8)});
    }
    add_labels(history, points);
    return db_check(history->db, error);
}

/* A row of the table `functions`, in a search. */
typedef struct {
    uint32_t key;
    uint32_t family; /* its own key if it has no other */
    uint32_t profiles;
    bool matches;
} NameRow;

DEFINE_ROW_LIST(NameRows, NameRow)

#define NAME_HAS_TEXT "instr(lower(name), lower(?1)) > 0"

static void read_names(Db *db, const char *text, size_t size, NameRows *names) {
    g_auto(DbCursor) row =
        db_query(db, SQL("SELECT key, coalesce(family, key), " NAME_HAS_TEXT " FROM functions"
                         " WHERE family < ?2 OR family IS NULL AND " NAME_HAS_TEXT,
                         sql_text(text), sql_count(size)));
    while (db_next(&row))
        vec_push(names, (NameRow){(uint32_t)column_int(&row, 0), (uint32_t)column_int(&row, 1),
                                  .matches = column_int(&row, 2) != 0});
}

/* Keeps the names of the families in which any name matches. */
static void keep_matching_families(NameRows *names, size_t size) {
    g_autofree bool *has_match = g_new0(bool, size);
    for (uint32_t i = 0; i < names->count; i++)
        has_match[names->at[i].family] |= names->at[i].matches;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < names->count; i++)
        if (has_match[names->at[i].family])
            names->at[kept++] = names->at[i];
    names->count = kept;
}

/* In how many profiles each name and its family are, by key. The caller frees it. */
static uint32_t *count_profiles(const History *history, const NameRows *names, size_t size) {
    if (names->count > MOST_LOOKED_UP)
        return packed_totals_count(history->db, SQL(ALL_TOTALS, CHOSEN_VALUES(history)), size);
    g_autoptr(GString) keys = g_string_new("[0");
    for (uint32_t i = 0; i < names->count; i++) {
        const NameRow *name = &names->at[i];
        g_string_append_printf(keys, ",%u", name->key);
        if (name->family != name->key)
            g_string_append_printf(keys, ",%u", name->family);
    }
    g_string_append_c(keys, ']');
    return packed_totals_count(
        history->db, SQL(select_some_totals, CHOSEN_VALUES(history), sql_text(keys->str)), size);
}

/* Keeps the names that are in the profiles, and gives each the count of `profiles`. */
static void keep_present(NameRows *names, const uint32_t *profiles) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < names->count; i++) {
        NameRow name = names->at[i];
        name.profiles = profiles[name.key];
        if (!profiles[name.family]) /* here it is only the family of other names */
            name.family = name.key;
        if (name.profiles)
            names->at[kept++] = name;
    }
    names->count = kept;
}

/* Families as the reply has them, and within each its names as they are listed. */
static int by_rank(const void *left, const void *right, void *context) {
    const uint32_t *profiles = context;
    const NameRow *a = left, *b = right;
    if (a->family != b->family)
        return profiles[a->family] != profiles[b->family]
                   ? ORDER(profiles[b->family], profiles[a->family])
                   : ORDER(a->family, b->family);
    if (a->matches != b->matches)
        return ORDER(b->matches, a->matches);
    return a->profiles != b->profiles ? ORDER(b->profiles, a->profiles) : ORDER(a->key, b->key);
}

typedef Vec(uint32_t) Keys;

/* `names` are those of one family. The keys of those that it shows are added to `shown`. */
static void add_family(const NameRow *names, uint32_t count, uint32_t profiles,
                       FoundFamilies *families, Keys *shown) {
    FoundFamily found = {.profiles = profiles};
    vec_push(shown, names->family);
    for (const NameRow *name = names; name < names + count; name++)
        if (name->key != name->family && found.recorded_count++ < MAX_LISTED_NAMES)
            vec_push(shown, name->key);
    vec_push(families, found);
}

static void name_families(Db *db, const Keys *shown, FoundFamilies *families) {
    g_autofree const char **names = g_new(const char *, shown->count);
    function_names_read(db, shown->at, shown->count, names, &families->strings);
    for (uint32_t i = 0, next = 0; i < families->count; i++) {
        FoundFamily *family = &families->at[i];
        family->name = names[next++];
        for (uint32_t j = 0; j < MIN(family->recorded_count, MAX_LISTED_NAMES); j++)
            family->recorded_names[j] = names[next++];
    }
}

bool history_search(const History *history, const char *text, unsigned limit,
                    FoundFamilies *families, uint32_t *matches, GError **error) {
    Db *db = history->db;
    size_t size = (size_t)db_integer(db, SQL("SELECT max(key) + 1 FROM functions"));
    g_auto(NameRows) names = {0};
    read_names(db, text, size, &names);
    keep_matching_families(&names, size);
    g_autofree uint32_t *profiles = count_profiles(history, &names, size);
    keep_present(&names, profiles);
    keep_matching_families(&names, size); /* the name that matched may be of other profiles */
    if (names.count)
        qsort_r(names.at, names.count, sizeof *names.at, by_rank, profiles);

    *matches = 0;
    Keys shown = {0};
    for (uint32_t first = 0, end = 0; first < names.count; first = end, ++*matches) {
        uint32_t family = names.at[first].family;
        while (end < names.count && names.at[end].family == family)
            end++;
        if (!limit || *matches < limit)
            add_family(&names.at[first], end - first, profiles[family], families, &shown);
    }
    name_families(db, &shown, families);
    vec_clear(&shown);
    return db_check(db, error);
}
