#include "storage/catalog/changes.h"

#include "storage/catalog/packed_totals.h"
#include "storage/catalog/transaction.h"
#include "storage/upkeep/garbage.h"
#include "tests/unit/support/store.h"

static void test_the_log_gives_later_changes_of_one_kind(void) {
    g_autoptr(Store) store = open_store();
    Db *db = store_begin_write(store);
    changes_note(db, SYMBOLS_CHANGED, sql_text("before"));
    int64_t serial = changes_latest(db, SYMBOLS_CHANGED);
    changes_note(db, TOTALS_REPLACED, sql_int(7));
    changes_note(db, SYMBOLS_CHANGED, sql_text("after"));
    g_autoptr(GHashTable) changed = changes_since(db, SYMBOLS_CHANGED, &serial);
    g_assert_cmpuint(g_hash_table_size(changed), ==, 1);
    g_assert_true(g_hash_table_contains(changed, "after"));
    g_assert_cmpint(serial, ==, 2);
    g_assert_true(store_end_write(store, NULL));
}

static void test_the_log_says_when_it_has_dropped_a_change(void) {
    g_autoptr(Store) store = open_store();
    Db *db = store_begin_write(store);
    for (int i = 0; i <= KEPT_CHANGES; i++)
        changes_note(db, TOTALS_REPLACED, sql_int(i));
    g_assert_null(changes_since(db, TOTALS_REPLACED, &(int64_t){0}));
    g_autoptr(GHashTable) kept = changes_since(db, TOTALS_REPLACED, &(int64_t){1});
    g_assert_cmpuint(g_hash_table_size(kept), ==, KEPT_CHANGES);
    g_assert_true(store_end_write(store, NULL));
}

static void add_profile(Db *db, int64_t key) {
    db_run(db, SQL("INSERT INTO profiles (key, id, name, time, uploaded, size, has_original,"
                   " connection_broke) VALUES (?1, ?1, '', 0, 0, 0, 0, 0)",
                   sql_int(key)));
}

static void use_name(Db *db, int64_t profile, const char *name) {
    int64_t key = db_integer(db, SQL("SELECT key FROM functions WHERE name = ?", sql_text(name)));
    packed_totals_insert(db, sql_int(profile), 0, &(StoredTotal){(uint64_t)key, 1, 1}, 1);
}

typedef struct {
    Store *store;
    unsigned pauses;
} OtherServer;

/* The collection pauses before it reads the one profile, before it finds no other, and then before
 * it deletes. */
static bool write_before_the_sweep(void *context) {
    OtherServer *other = context;
    if (++other->pauses != 3)
        return true;
    Db *db = store_begin_write(other->store);
    changes_note(db, TOTALS_REPLACED, sql_int(1));
    use_name(db, 1, "refreshed");
    add_profile(db, 2);
    use_name(db, 2, "uploaded");
    return store_end_write(other->store, NULL);
}

static void test_names_that_are_taken_after_the_marking_stay(void) {
    g_autoptr(Store) store = open_store();
    Db *db = store_begin_write(store);
    db_run(db, SQL("INSERT INTO functions (name)"
                   " VALUES ('old'), ('refreshed'), ('unused'), ('uploaded')"));
    add_profile(db, 1);
    use_name(db, 1, "old");
    g_assert_true(store_end_write(store, NULL));

    g_assert_true(store_collect_names(store, write_before_the_sweep, &(OtherServer){store}, NULL));
    g_autoptr(json_t) rows =
        store_read_rows(store, SQL("SELECT group_concat(name, ' ') AS names FROM functions"), NULL);
    g_assert_cmpstr(row_text(json_array_get(rows, 0), "names"), ==, "old refreshed uploaded");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/changes/the-log-gives-later-changes-of-one-kind",
                    test_the_log_gives_later_changes_of_one_kind);
    g_test_add_func("/changes/the-log-says-when-it-has-dropped-a-change",
                    test_the_log_says_when_it_has_dropped_a_change);
    g_test_add_func("/changes/names-that-are-taken-after-the-marking-stay",
                    test_names_that_are_taken_after_the_marking_stay);
    return g_test_run();
}
