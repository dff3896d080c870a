#include "storage/upkeep/recovery.h"

#include "storage/catalog/damage.h"
#include "storage/catalog/dwarf_indexes.h"
#include "storage/catalog/files.h"
#include "storage/catalog/holds.h"
#include "storage/catalog/leases.h"
#include "storage/catalog/originals.h"
#include "storage/catalog/repair.h"
#include "storage/catalog/transaction.h"
#include "storage/db/cursor.h"
#include "storage/disk/log.h"
#include "storage/disk/set_aside.h"
#include "storage/objects/keys.h"
#include "storage/series/salvage.h"
#include "storage/series/series_objects.h"

enum {
    MOST_LOGGED = 20
};

typedef enum {
    OBJECT_UNKNOWN,
    OBJECT_REFERENCED,
    OBJECT_DELETED,
} ObjectStatus;

typedef struct {
    Store *store;
    Db *db;
    unsigned unknown, missing;
} Recovery;

static char *without_suffix(const char *name, const char *suffix) {
    return g_strndup(name, strlen(name) - (g_str_has_suffix(name, suffix) ? strlen(suffix) : 0));
}

static ObjectStatus status_of_unreferenced(Db *db, const char *name) {
    return db_integer(db, SQL("SELECT count(*) FROM removals WHERE name = ?", sql_text(name)))
               ? OBJECT_DELETED
               : OBJECT_UNKNOWN;
}

static ObjectStatus status_of_file(Db *db, const char *hash) {
    return file_is_referenced(db, hash) ? OBJECT_REFERENCED : status_of_unreferenced(db, hash);
}

static ObjectStatus status_of_original(Db *db, const char *name) {
    g_autofree char *id = without_suffix(name, COMPRESSED_SUFFIX);
    g_autoptr(json_t) row =
        db_row(db, SQL("SELECT has_original FROM profiles WHERE id = ?", sql_text(id)));
    if (row)
        return row_integer(row, "has_original") ? OBJECT_REFERENCED : OBJECT_DELETED;
    return status_of_unreferenced(db, id);
}

static void set_aside_unknown(Recovery *self, const char *key) {
    g_autoptr(GError) error = NULL;
    bool moved = objects_set_aside(self->store->objects, key, &error);
    if (self->unknown++ < MOST_LOGGED)
        store_log("the database does not know %s: %s", key,
                  moved ? "moved to " SET_ASIDE_NAME "/" : error->message);
}

static bool check_object(void *context, const char *key, GError **error) {
    Recovery *self = context;
    g_autofree char *name = without_suffix(strchr(key, '/') + 1, DAMAGED_SUFFIX);
    ObjectStatus status = g_str_has_prefix(key, FILES_PREFIX) ? status_of_file(self->db, name)
                                                              : status_of_original(self->db, name);
    if (!db_check(self->db, error))
        return false;
    if (status == OBJECT_DELETED)
        objects_remove(self->store->objects, key, NULL);
    else if (status == OBJECT_UNKNOWN)
        set_aside_unknown(self, key);
    return true;
}

/* Garbage is removed afterwards. */
static bool check_series_object(void *context, const char *key, GError **error) {
    Recovery *self = context;
    bool is_known =
        db_integer(self->db, SQL("SELECT EXISTS (SELECT 1 FROM series_blocks WHERE object = ?1)"
                                 " OR EXISTS (SELECT 1 FROM series_log WHERE object = ?1)"
                                 " OR EXISTS (SELECT 1 FROM series_garbage WHERE object = ?1)",
                                 sql_text(key)));
    if (!db_check(self->db, error))
        return false;
    if (!is_known)
        set_aside_unknown(self, key);
    return true;
}

static bool take_back(Store *store, const ObjectKey *key) {
    if (!objects_take_back(store->objects, key->text))
        return false;
    store_log("the database knows " SET_ASIDE_NAME "%s, so it is back in use",
              strchr(key->text, '/'));
    return true;
}

/* Compression was interrupted. A form replaces the other only after it has been read whole. */
static void keep_one_form(Recovery *self, const json_t *profile) {
    Store *store = self->store;
    const char *id = row_text(profile, "id");
    g_auto(Original) original = NO_ORIGINAL;
    if (!original_open_in(store, self->db, id, &original, NULL))
        return;
    if (g_str_equal(row_text(profile, "original_form"), "zstd")) {
        original_clear(&original);
        original.fd = objects_open(store->objects, original_key(id, true).text, NULL);
        original.is_compressed = true;
    }
    if (original_expand(&original, NULL, NULL, NULL))
        objects_remove(store->objects, original_key(id, !original.is_compressed).text, NULL);
}

static void find_original(Recovery *self, const json_t *profile) {
    Store *store = self->store;
    const char *id = row_text(profile, "id");
    ObjectKey plain = original_key(id, false), compressed = original_key(id, true);
    bool has_plain = objects_contain(store->objects, plain.text);
    bool has_compressed = objects_contain(store->objects, compressed.text);
    if (has_plain && has_compressed)
        keep_one_form(self, profile);
    if (has_plain || has_compressed || take_back(store, &compressed) || take_back(store, &plain))
        return;
    lost_originals_add(store, (uint64_t)row_integer(profile, "checksum"));
    if (self->missing++ < MOST_LOGGED) {
        g_autofree char *line = damage_describe_original(self->db, id);
        store_log("%s", line);
    }
}

static void find_file(Recovery *self, const json_t *file) {
    const char *hash = row_text(file, "id");
    ObjectKey key = file_key(hash);
    if (objects_contain(self->store->objects, key.text) || take_back(self->store, &key))
        return;
    if (self->missing++ < MOST_LOGGED) {
        g_autofree char *line = damage_describe_file(self->db, hash);
        store_log("%s", line);
    }
}

static void find_series_objects(Recovery *self) {
    ObjectStore *objects = self->store->objects;
    g_auto(DbCursor) row = db_query(self->db, SQL(SERIES_OBJECTS));
    while (db_next(&row)) {
        ObjectKey key;
        column_read(&row, 0, key.text, sizeof key.text);
        g_autoptr(GError) damage = NULL;
        if (!objects_contain(objects, key.text) && !take_back(self->store, &key) &&
            !series_object_verify(objects, self->db, key.text, &damage) &&
            self->missing++ < MOST_LOGGED)
            store_log("%s", damage->message);
    }
}

static void find_each(Recovery *self, const char *next, void (*find)(Recovery *, const json_t *)) {
    g_autoptr(json_t) row = NULL;
    while (db_next_by_id(self->db, next, &row))
        find(self, row);
}

static void log_summary(const Recovery *self) {
    unsigned aside = space_count_set_aside(self->store->folder->space);
    if (aside)
        store_log(
            SET_ASIDE_NAME
            "/ holds %u file%s that the database did not know, as after a crash or when an "
            "older database is put back. Upload those that you want again (curl -T FILE URL), "
            "and then remove them",
            aside, aside == 1 ? "" : "s");
    if (self->missing > MOST_LOGGED)
        store_log("%u files are missing or damaged in all; a backup lists them", self->missing);
}

static bool reconcile(Recovery *self, GError **error) {
    ObjectStore *objects = self->store->objects;
    if (!objects_list(objects, FILES_PREFIX, check_object, self, error) ||
        !objects_list(objects, ORIGINALS_PREFIX, check_object, self, error) ||
        !objects_list(objects, SERIES_PREFIX, check_series_object, self, error))
        return false;
    find_each(self, NEXT_FILE, find_file);
    find_each(self, NEXT_ORIGINAL, find_original);
    find_series_objects(self);
    log_summary(self);
    return db_check(self->db, error);
}

bool recovery_run(Store *store, GError **error) {
    Recovery self = {store, store_borrow_reader(store)};
    bool reconciled = reconcile(&self, error);
    store_return_reader(store, self.db);
    if (!reconciled)
        return false;
    holds_forget_all(store);
    g_autoptr(GError) failure = NULL;
    if (!store_release_all_leases(store, &failure))
        store_log("cannot release the last server's jobs: %s", failure->message);
    store_drop_stray_indexes(store, NULL); /* on a full disk both are left for later */
    series_collect_all_garbage(store, NULL);
    return true;
}
