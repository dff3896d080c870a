#include "storage/upkeep/recovery.h"

#include <errno.h>
#include <fcntl.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/catalog/damage.h"
#include "storage/catalog/repair.h"
#include "storage/db/space.h"
#include "storage/db/stale_log.h"
#include "storage/db/store_private.h"
#include "storage/objects/originals.h"
#include "storage/objects/set_aside.h"

enum {
    MOST_LOGGED = 20
};

#define IS_BEING_REMOVED "SELECT EXISTS (SELECT 1 FROM removals WHERE name = ?1)"

typedef enum {
    UNKNOWN,
    WANTED,
    DELETED,
} Standing;

typedef struct {
    Store *store;
    Db *db;
    unsigned unknown, missing;
} Sweep;

bool recovery_check_log(Store *store, GError **error) {
    if (!log_is_stale(store->folder, DATABASE_NAME, DATABASE_NAME "-wal"))
        return true;
    if (!set_aside(store, store->folder, DATABASE_NAME "-wal"))
        return fail_errno(error, DATABASE_NAME "-wal is the log of another database, and cannot be "
                                               "moved to " SET_ASIDE_NAME "/");
    store_log(DATABASE_NAME "-wal is the log of another database, and would corrupt this one; it "
                            "is now in " SET_ASIDE_NAME "/");
    return true;
}

static char *without_suffix(const char *name, const char *suffix) {
    return g_strndup(name, strlen(name) - (g_str_has_suffix(name, suffix) ? strlen(suffix) : 0));
}

static Standing standing_of_file(Db *db, const char *hash) {
    if (db_integer(db, SQL(IS_FILE_WANTED, sql_text(hash))))
        return WANTED;
    return db_integer(db, SQL(IS_BEING_REMOVED, sql_text(hash))) ? DELETED : UNKNOWN;
}

static Standing standing_of_original(Db *db, const char *name) {
    g_autofree char *id = without_suffix(name, COMPRESSED_SUFFIX);
    g_autoptr(json_t) row =
        db_row(db, SQL("SELECT has_original FROM profiles WHERE id = ?", sql_text(id)));
    if (row)
        return row_integer(row, "has_original") ? WANTED : DELETED;
    return db_integer(db, SQL(IS_BEING_REMOVED, sql_text(id))) ? DELETED : UNKNOWN;
}

static void count(Store *store, int folder, const char *name) {
    struct stat file;
    if (fstatat(folder, name, &file, 0) == 0)
        space_count(store, file.st_size);
}

static void sweep_unknown(Sweep *self, int folder, const char *name) {
    const char *place = folder == self->store->files ? "files" : "originals";
    bool moved = set_aside(self->store, folder, name);
    if (self->unknown++ < MOST_LOGGED)
        store_log("the database does not know %s/%s: %s", place, name,
                  moved ? "moved to " SET_ASIDE_NAME "/" : g_strerror(errno));
}

static void sweep_folder(Sweep *self, int folder, Standing (*standing_of)(Db *, const char *)) {
    g_autoptr(GPtrArray) names = folder_names(folder);
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *whole = without_suffix(name, DAMAGED_SUFFIX);
        Standing standing = standing_of(self->db, whole);
        if (self->db->error)
            return;
        if (standing == DELETED)
            unlinkat(folder, name, 0);
        else if (standing == UNKNOWN)
            sweep_unknown(self, folder, name);
        count(self->store, folder, name);
    }
}

static bool take_back(Store *store, int folder, const char *name) {
    if (!set_aside_take_back(store, folder, name))
        return false;
    count(store, folder, name);
    store_log("the database knows " SET_ASIDE_NAME "/%s, so it is back in use", name);
    return true;
}

/* Compression was cut short. Only a copy that has been read whole replaces the other. */
static void settle_twins(Sweep *self, const json_t *profile, const char *compressed) {
    Store *store = self->store;
    const char *id = row_text(profile, "id");
    g_auto(Original) original = NO_ORIGINAL;
    if (!original_open_in(store, self->db, id, &original, NULL))
        return;
    if (g_str_equal(row_text(profile, "original_form"), "zstd")) {
        original_clear(&original);
        original.fd = openat(store->originals, compressed, O_RDONLY | O_CLOEXEC);
        original.is_compressed = true;
    }
    if (original_expand(&original, NULL, NULL, NULL))
        store_remove_original_file(store, original.is_compressed ? id : compressed);
}

static void find_original(Sweep *self, const json_t *profile) {
    Store *store = self->store;
    int folder = store->originals;
    const char *id = row_text(profile, "id");
    g_autofree char *compressed = g_strconcat(id, COMPRESSED_SUFFIX, NULL);
    bool is_plain = faccessat(folder, id, F_OK, 0) == 0;
    bool is_compressed = faccessat(folder, compressed, F_OK, 0) == 0;
    if (is_plain && is_compressed)
        settle_twins(self, profile, compressed);
    if (is_plain || is_compressed || take_back(store, folder, compressed) ||
        take_back(store, folder, id))
        return;
    store_await_original(store, (uint64_t)row_integer(profile, "checksum"));
    if (self->missing++ < MOST_LOGGED) {
        g_autofree char *line = damage_describe_original(self->db, id);
        store_log("%s", line);
    }
}

static void find_file(Sweep *self, const json_t *file) {
    Store *store = self->store;
    const char *hash = row_text(file, "id");
    if (faccessat(store->files, hash, F_OK, 0) == 0 || take_back(store, store->files, hash))
        return;
    if (self->missing++ < MOST_LOGGED) {
        g_autofree char *line = damage_describe_file(self->db, hash);
        store_log("%s", line);
    }
}

static void find_each(Sweep *self, const char *next, void (*find)(Sweep *, const json_t *)) {
    g_autoptr(json_t) row = NULL;
    while (db_next_by_id(self->db, next, &row))
        find(self, row);
}

static void summarise(const Sweep *self) {
    unsigned aside = set_aside_measure(self->store);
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

bool recovery_sweep(Store *store, GError **error) {
    g_autoptr(GPtrArray) spools = folder_names(store->incoming);
    for (unsigned i = 0; i < spools->len; i++)
        unlinkat(store->incoming, spools->pdata[i], 0);
    Sweep self = {store, store_borrow_reader(store)};
    sweep_folder(&self, store->files, standing_of_file);
    sweep_folder(&self, store->originals, standing_of_original);
    find_each(&self, NEXT_FILE, find_file);
    find_each(&self, NEXT_ORIGINAL, find_original);
    summarise(&self);
    bool swept = db_check(self.db, error);
    store_return_reader(store, self.db);
    return swept;
}
