#include "storage/upkeep/readiness.h"

#include <pthread.h>
#include <stdatomic.h>

#include "storage/catalog/transaction.h"
#include "storage/disk/log.h"
#include "storage/objects/keys.h"

static bool probe_database(Store *store, GError **error) {
    Db *db = store_borrow_reader(store);
    db_integer(db, SQL("SELECT count(*) FROM team"));
    bool answers = db_check(db, error);
    store_return_reader(store, db);
    return answers;
}

static bool ignore_key(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *key,
                       G_GNUC_UNUSED GError **error) {
    return true;
}

/* A listing, because no cache answers that. */
static bool probe_objects(Store *store, GError **error) {
    return !store->is_shared ||
           objects_list(store->objects, ARCHIVE_PREFIX, ignore_key, NULL, error);
}

static bool update(_Atomic bool *latest, const char *name, bool (*probe)(Store *, GError **),
                   Store *store) {
    g_autoptr(GError) error = NULL;
    bool answers = probe(store, &error), answered = atomic_exchange(latest, answers);
    if (answered && !answers)
        store_log("not ready: %s", error->message);
    else if (!answered && answers)
        store_log("%s answers again", name);
    return answers;
}

/* A process has one store. */
Readiness store_readiness(Store *store) {
    static _Atomic bool database = true, objects = true;
    static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
    static int64_t next_listing;
    if (!update(&database, "the database", probe_database, store))
        return DATABASE_IS_AWAY;
    if (pthread_mutex_trylock(&listing) == 0) {
        if (g_get_monotonic_time() >= next_listing) {
            update(&objects, "the object store", probe_objects, store);
            next_listing = g_get_monotonic_time() + G_USEC_PER_SEC;
        }
        pthread_mutex_unlock(&listing);
    }
    return objects ? STORES_ANSWER : OBJECTS_ARE_AWAY;
}
