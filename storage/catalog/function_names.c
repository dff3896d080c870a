#include "storage/catalog/function_names.h"

#include "decoder/base/hash.h"
#include "decoder/model/family.h"
#include "storage/catalog/sql_parts.h"
#include "storage/db/cursor.h"

enum {
    BYTES_PER_BATCH = 512 << 10
};

/* A distinct name. Two of a worker's functions could have the same one. */
typedef struct {
    int64_t key, family_key; /* 0 for none */
    uint32_t family;         /* the entry that the worker links it to, plus one; or 0 */
    bool is_new;
} Entry;

typedef struct {
    const FunctionTotals *totals;
    KeyCache *cache;    /* may be NULL */
    int64_t *keys;      /* by the totals' names */
    bool has_relinked;  /* a row that was there before */
    Entry *entries;     /* in the order that the rows first need them */
    const char **names; /* of the entries */
    uint32_t count;
    GHashTable *by_name; /* to an element of `entry_of` */
    uint32_t *entry_of;  /* by the totals' names: an entry plus one, or 0 */
} NameSet;

/* Returns its entry plus one. */
static uint32_t enter(NameSet *self, uint32_t index) {
    uint32_t *entry = &self->entry_of[index];
    if (*entry)
        return *entry;
    const char *name = self->totals->names.at[index];
    const uint32_t *same = g_hash_table_lookup(self->by_name, name);
    if (same)
        return *entry = *same;
    g_hash_table_insert(self->by_name, (char *)name, entry);
    self->names[self->count++] = name;
    return *entry = self->count;
}

/* True if the table has the name, and its link to `family` (an index plus one) unless that is 0. */
static bool take_from_cache(NameSet *self, uint32_t index, uint32_t family) {
    const char *const *names = self->totals->names.at;
    const NameKeys *known = self->cache ? key_cache_find(self->cache, names[index]) : NULL;
    if (!known)
        return false;
    if (family) {
        const NameKeys *linked = key_cache_find(self->cache, names[family - 1]);
        if (!linked || linked->key != known->family_key)
            return false;
    }
    self->keys[index] = known->key;
    return true;
}

static void enter_needed(NameSet *self) {
    const FunctionTotals *totals = self->totals;
    g_autofree uint32_t *families = g_new0(uint32_t, totals->names.count);
    for (uint32_t i = 0; i < totals->link_count; i++)
        families[totals->links[i].name] = totals->links[i].family + 1;
    for (uint32_t i = 0; i < totals->row_count; i++) {
        uint32_t name = totals->rows[i].name;
        if (self->keys[name] || take_from_cache(self, name, families[name]))
            continue;
        uint32_t family = families[name] ? enter(self, families[name] - 1) : 0;
        uint32_t entry = enter(self, name);
        if (family)
            self->entries[entry - 1].family = family;
    }
}

static uint32_t end_of_batch(const NameSet *self, uint32_t first) {
    uint32_t end = first;
    for (size_t bytes = 0; end < self->count && bytes < BYTES_PER_BATCH; end++)
        bytes += strlen(self->names[end]) + 1;
    return end;
}

/* Looks up some entries from `first` on, and returns the one after them. */
static uint32_t look_up_batch(NameSet *self, Db *db, uint32_t first) {
    uint32_t end = end_of_batch(self, first);
    g_autofree char *list = texts_to_json(self->names + first, end - first);
    g_auto(DbCursor) row =
        db_query(db, SQL("SELECT wanted.key, functions.key, family FROM each_text(?) AS wanted"
                         " CROSS JOIN functions WHERE name = wanted.value",
                         sql_text(list)));
    while (db_next(&row)) {
        int64_t index = first + column_int(&row, 0);
        Entry *entry = &self->entries[index];
        entry->key = column_int(&row, 1);
        entry->family_key = column_int(&row, 2);
        if (self->cache)
            key_cache_add(self->cache, self->names[index],
                          (NameKeys){entry->key, entry->family_key});
    }
    return end;
}

/* Keys index arrays, so they are given without gaps. No other writer runs meanwhile. */
static void number_new(NameSet *self, Db *db) {
    int64_t last = db_integer(db, SQL("SELECT max(key) FROM functions"));
    for (uint32_t i = 0; i < self->count; i++) {
        Entry *entry = &self->entries[i];
        entry->is_new = !entry->key;
        if (entry->is_new)
            entry->key = ++last;
    }
}

/* All profiles share a name's link to its family, so a new link from the worker is checked. */
static void link_family(NameSet *self, Db *db, uint32_t index) {
    Entry *entry = &self->entries[index];
    if (!entry->family)
        return;
    int64_t family_key = self->entries[entry->family - 1].key;
    if (entry->family_key == family_key ||
        !function_is_called(self->names[index], self->names[entry->family - 1]))
        return;
    entry->family_key = family_key;
    self->has_relinked |= !entry->is_new;
    if (!entry->is_new)
        db_run(db, SQL("UPDATE functions SET family = ? WHERE key = ?", sql_int(family_key),
                       sql_int(entry->key)));
}

/* Each item is a family's key or 0, a space and a name. Keys count up from ?1. */
static const char insert_names[] =
    "INSERT INTO functions (key, name, family) SELECT ?1 + key, substr(value, instr(value, ' ') + "
    "1),"
    " nullif(CAST(substr(value, 1, instr(value, ' ') - 1) AS BIGINT), 0) FROM each_text(?2)";

/* Inserts the new ones among some entries from `first` on, and returns the one after them. */
static uint32_t write_batch(NameSet *self, Db *db, uint32_t first) {
    uint32_t end = end_of_batch(self, first);
    g_autoptr(GString) items = g_string_new("[");
    int64_t first_key = 0;
    for (uint32_t i = first; i < end; i++) {
        link_family(self, db, i);
        const Entry *entry = &self->entries[i];
        if (!entry->is_new)
            continue;
        g_string_append_printf(items, "%s\"%" G_GINT64_FORMAT " ", first_key ? "," : "",
                               entry->family_key);
        append_json_text(items, self->names[i]);
        g_string_append_c(items, '"');
        first_key = first_key ? first_key : entry->key;
    }
    if (first_key)
        db_run(db,
               SQL(insert_names, sql_int(first_key), sql_text(g_string_append_c(items, ']')->str)));
    return end;
}

int64_t *function_names_add(Db *db, KeyCache *cache, const FunctionTotals *totals) {
    if (cache)
        key_cache_check(cache, db);
    g_autoptr(GHashTable) by_name = g_hash_table_new(hash_string, g_str_equal);
    g_autofree uint32_t *entry_of = g_new0(uint32_t, totals->names.count);
    g_autofree Entry *entries = g_new0(Entry, totals->names.count);
    g_autofree const char **names = g_new0(const char *, totals->names.count);
    int64_t *keys = g_new0(int64_t, totals->names.count);
    NameSet set = {totals,
                   cache,
                   keys,
                   .entries = entries,
                   .names = names,
                   .by_name = by_name,
                   .entry_of = entry_of};
    enter_needed(&set);
    for (uint32_t next = 0; next < set.count && !db->error;)
        next = look_up_batch(&set, db, next);
    number_new(&set, db);
    for (uint32_t next = 0; next < set.count && !db->error;)
        next = write_batch(&set, db, next);
    if (set.has_relinked)
        key_caches_invalidate(db);
    for (uint32_t i = 0; i < totals->names.count; i++)
        if (entry_of[i])
            keys[i] = set.entries[entry_of[i] - 1].key;
    return keys;
}

void function_names_read(Db *db, const uint32_t *keys, uint32_t count, const char **names,
                         GStringChunk **strings) {
    g_autoptr(GString) list = g_string_new("[");
    for (uint32_t i = 0; i < count; i++) {
        g_string_append_printf(list, "%s%u", i ? "," : "", keys[i]);
        names[i] = "";
    }
    g_string_append_c(list, ']');
    g_auto(DbCursor) row = db_query(db, SQL("SELECT place, name FROM " EACH_NUMBER(
                                                "?") " CROSS JOIN functions WHERE key = number",
                                            sql_text(list->str)));
    while (db_next(&row))
        names[column_int(&row, 0)] = column_copy(&row, 1, strings);
}
