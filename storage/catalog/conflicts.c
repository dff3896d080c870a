#include "storage/catalog/conflicts.h"

#include "decoder/base/error.h"
#include "decoder/base/hash.h"
#include "storage/catalog/holds.h"
#include "storage/catalog/transaction.h"
#include "storage/db/cursor.h"

struct Conflicts {
    const Decoded *decoded;
    GHashTable *pairs;     /* FilePair by its two hashes */
    GPtrArray *uncompared; /* of those */

    GHashTable *build_ids; /* that are in conflict */
    struct {
        const char *build_id;
        char *text;
        bool is_with_store;
    } first;
};

static void pair_free(gpointer pair) {
    g_free(((FilePair *)pair)->difference);
    g_free(pair);
}

static void check_pair(Conflicts *self, const Arrival *file, FileHash other, const char *other_name,
                       bool is_stored) {
    if (g_str_equal(other.hex, file->hash.hex))
        return;
    g_autofree char *key = g_strconcat(other.hex, file->hash.hex, NULL);
    FilePair *pair = g_hash_table_lookup(self->pairs, key);
    if (!pair) {
        pair = g_memdup2(&(FilePair){other, file->hash}, sizeof *pair);
        g_hash_table_insert(self->pairs, g_steal_pointer(&key), pair);
        g_ptr_array_add(self->uncompared, pair);
    }
    if (!pair->difference)
        return;
    g_hash_table_add(self->build_ids, (gpointer)file->build_id);
    if (self->first.text)
        return;
    self->first.build_id = file->build_id;
    self->first.is_with_store = is_stored;
    self->first.text =
        g_strdup_printf("%s %.255s and the uploaded %.255s both have the build-id %s, but are not "
                        "the same build: %s",
                        is_stored ? "the stored" : "the uploaded", other_name, file->name,
                        file->build_id, pair->difference);
}

/* A file that is stored, or is known to agree with what is, needs no comparing. */
static void check_against_store(Conflicts *self, Db *db, const Arrival *file) {
    g_auto(DbCursor) row = db_query(
        db,
        SQL("SELECT hash, name FROM symbols WHERE build_id = ?1 AND kind != 'kallsyms'"
            " AND is_stored(hash)"
            " AND NOT EXISTS (SELECT 1 FROM symbols WHERE build_id = ?1 AND hash = ?2)"
            " AND NOT EXISTS (SELECT 1 FROM symbol_variants WHERE build_id = ?1 AND sha256 = ?2)",
            sql_text(file->build_id), sql_text(file->hash.hex)));
    while (db_next(&row)) {
        FileHash stored;
        column_read(&row, 0, stored.hex, sizeof stored.hex);
        check_pair(self, file, stored, column_text(&row, 1), true);
    }
}

/* The upload's first file of a build-id with each mix of code, symbols and DWARF. Later ones add
 * nothing to those, so they need not be compared with each other. */
typedef struct {
    const Arrival *with_parts[8];
} Copies;

static void check_against_upload(Conflicts *self, GHashTable *copies_by_id, const Arrival *file) {
    Copies *copies = g_hash_table_lookup(copies_by_id, file->build_id);
    if (!copies)
        g_hash_table_insert(copies_by_id, (gpointer)file->build_id, copies = g_new0(Copies, 1));
    for (size_t i = 0; i < G_N_ELEMENTS(copies->with_parts); i++)
        if (copies->with_parts[i])
            check_pair(self, file, copies->with_parts[i]->hash, copies->with_parts[i]->name, false);
    unsigned parts =
        (file->has_code ? 1 : 0) + (file->has_symbols ? 2 : 0) + (file->has_dwarf ? 4 : 0);
    if (!copies->with_parts[parts])
        copies->with_parts[parts] = file;
}

/* A kallsyms is left out: one kernel has other addresses after every boot. */
static void check_files(Conflicts *self, Db *db) {
    g_ptr_array_set_size(self->uncompared, 0);
    g_hash_table_remove_all(self->build_ids);
    g_clear_pointer(&self->first.text, g_free);
    g_autoptr(GHashTable) copies = g_hash_table_new_full(hash_string, g_str_equal, NULL, g_free);
    for (uint32_t i = 0; i < self->decoded->arrivals.count; i++) {
        const Arrival *file = &self->decoded->arrivals.at[i];
        if (file->hash.hex[0])
            holds_require(self->decoded->store, db, file->hash.hex);
        if (file->content != CONTENT_ELF || !*file->build_id)
            continue;
        check_against_store(self, db, file);
        check_against_upload(self, copies, file);
    }
}

Conflicts *conflicts_find_and_begin(const Decoded *decoded) {
    Conflicts *self = g_new(Conflicts, 1);
    *self = (Conflicts){decoded, g_hash_table_new_full(hash_string, g_str_equal, g_free, pair_free),
                        g_ptr_array_new(), g_hash_table_new(hash_string, g_str_equal)};
    /* Another round is needed only if another upload has stored a file of that build-id meanwhile.
     */
    for (GError *failure = NULL;;) {
        Db *db = store_begin_adding(decoded->store);
        if (failure) {
            g_clear_error(&db->error);
            db->error = failure;
            return self;
        }
        check_files(self, db);
        if (db->error || !self->uncompared->len)
            return self;
        if (store_end_write(decoded->store, &failure))
            decoded->comparer->compare(decoded->comparer, self->uncompared, &failure);
    }
}

void conflicts_free(Conflicts *conflicts) {
    g_hash_table_unref(conflicts->pairs);
    g_ptr_array_unref(conflicts->uncompared);
    g_hash_table_unref(conflicts->build_ids);
    g_free(conflicts->first.text);
    g_free(conflicts);
}

bool conflicts_include(const Conflicts *conflicts, const char *build_id) {
    return g_hash_table_contains(conflicts->build_ids, build_id);
}

static char *describe(const Conflicts *self) {
    GString *text = g_string_new(self->first.text);
    unsigned more = g_hash_table_size(self->build_ids) - 1;
    if (more)
        g_string_append_printf(text, ". The same goes for %u more build-id%s", more,
                               more == 1 ? "" : "s");
    g_autofree char *whole = g_string_free(text, FALSE);
    return text_clean(whole, strlen(whole));
}

static char *how_to_choose(const Conflicts *self) {
    if (!self->first.is_with_store)
        return g_strdup("send only the one that ran");
    return g_strdup_printf("if the stored file is the wrong one, have an admin DELETE "
                           "/api/v1/symbols/%s, and send the right one again",
                           self->first.build_id);
}

bool conflicts_check(const Conflicts *conflicts, bool stored_others, GError **error) {
    if (!conflicts->first.text)
        return true;
    g_autofree char *what = describe(conflicts), *choice = how_to_choose(conflicts);
    return fail(error, ERROR_CONFLICT,
                "%s. %s. To choose: %s; or attach a file to one profile, with curl -T FILE "
                "'URL/api/v1/profiles/ID/files?path=RECORDED_PATH'",
                what,
                stored_others ? "Only the upload's other files were stored" : "Nothing was stored",
                choice);
}

void conflicts_warn(const Conflicts *conflicts, Db *db, SqlValue profile) {
    if (!conflicts->first.text)
        return;
    g_autofree char *what = describe(conflicts), *choice = how_to_choose(conflicts);
    db_run(db, SQL("INSERT INTO warnings VALUES (?, ?, 'conflicting-symbols', ? || ?, ?, 0)",
                   profile, sql_int(CONFLICT_WARNING_POSITION), sql_text(what),
                   sql_text(". This profile is named by what came with it, which was not added to "
                            "the symbol store"),
                   sql_text(choice)));
}
