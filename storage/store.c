#include "storage/store.h"

#include <sqlite3.h>

#include "decoder/base/error.h"
#include "storage/catalog/file_uses.h"
#include "storage/catalog/holds.h"
#include "storage/catalog/key_cache.h"
#include "storage/catalog/store_private.h"
#include "storage/catalog/usage.h"
#include "storage/db/erasure.h"
#include "storage/db/sqlite_driver.h"
#include "storage/disk/syncs.h"
#include "storage/objects/folder_driver.h"
#include "storage/objects/keys.h"
#include "storage/objects/s3/s3_driver.h"
#include "storage/series/series_objects.h"
#include "storage/upkeep/pairing.h"
#include "storage/upkeep/recovery.h"

static void is_stored(sqlite3_context *call, G_GNUC_UNUSED int count, sqlite3_value **arguments) {
    ObjectStore *objects = sqlite3_user_data(call);
    const char *hash = (const char *)sqlite3_value_text(arguments[0]);
    sqlite3_result_int(call, hash && objects_contain(objects, file_key(hash).text));
}

static void add_functions(Db *db, void *objects) {
    sqlite3_create_function(sqlite_connection(db), "is_stored", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            objects, is_stored, NULL, NULL);
}

static bool open_layers(Store *store, StoreOptions options, GError **error) {
    store->folder = data_folder_open(options.folder, error);
    if (!store->folder)
        return false;
    store->objects = store->is_shared ? s3_driver_open(options.objects, store->folder,
                                                       options.cache_bytes, error)
                                      : folder_driver_open(store->folder, error);
    if (!store->objects)
        return false;
    store->connections = store->is_shared
                             ? connections_new_postgres(options.database)
                             : connections_new(store->folder, add_functions, store->objects);
    store->writer = writer_open(store->connections, store->folder, error);
    return store->writer != NULL;
}

static bool recover(Store *store, GError **error) {
    if (store->is_shared) /* what looks left over may be another server's work in progress */
        return data_folder_mark_as_cache(store->folder, error);
    if (!recovery_run(store, error))
        return false;
    erase_old_text(store->writer, store->folder);
    return sync_folder(store->folder->root, error);
}

static bool check_pairing(Store *store, const char *restoring, GError **error) {
    if (restoring)
        return pairing_begin_restore(store, restoring, error);
    return !store->is_shared || pairing_open(store, error);
}

Store *store_open(StoreOptions options, GError **error) {
    g_autoptr(Store) store = g_new(Store, 1);
    *store = (Store){
        .is_shared = options.database != NULL,
        .server = random_name(),
        .hashes = hash_cache_new(),
        .holds = holds_new(),
        .file_uses = file_uses_new(),
        .key_cache = key_cache_new(),
        .usage = options.database ? usage_new() : NULL,
        .has_garbage = true,
    };
    bool opened = open_layers(store, options, error) && recover(store, error) &&
                  check_pairing(store, options.restoring, error);
    return opened ? g_steal_pointer(&store) : NULL;
}

void store_clean_up(Store *store) {
    if (!store->is_shared) /* another server's queries may still read the garbage */
        series_collect_all_garbage(store, NULL); /* the next start tries again */
}

void store_close(Store *store) {
    g_clear_pointer(&store->connections, connections_free);
    g_clear_pointer(&store->writer, writer_close);
    g_clear_pointer(&store->objects, objects_close);
    g_clear_pointer(&store->folder, data_folder_close);
    hash_cache_free(store->hashes);
    holds_free(store->holds);
    file_uses_free(store->file_uses);
    key_cache_free(store->key_cache);
    g_clear_pointer(&store->usage, usage_free);
    g_free(store);
}

void store_allow_queries(Store *store, unsigned queries) {
    connections_allow_queries(store->connections, queries);
}

bool store_check_current(const Store *store, GError **error) {
    const PostgresServer *database = connections_postgres(store->connections);
    const char *refusal = database ? postgres_refusal(database) : NULL;
    return refusal ? fail(error, ERROR_CONFLICT, "the archive's database: %s", refusal)
                   : syncs_check(error);
}

void store_limit_disk(Store *store, uint64_t bytes) {
    space_set_limit(store->folder->space, bytes);
    if (bytes)
        usage_update(store);
}
