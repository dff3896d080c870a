#include "storage/catalog/statistics.h"

#include "storage/catalog/snapshot.h"
#include "storage/catalog/transaction.h"
#include "storage/db/postgres_pipeline.h"

bool store_statistics(Store *store, StoreStatistics *statistics, GError **error) {
    g_autoptr(Snapshot) snapshot = snapshot_open(store);
    Db *db = snapshot->db;
    *statistics = (StoreStatistics){
        .profiles = (uint64_t)db_integer(db, SQL("SELECT count(*) FROM profiles")),
        .refreshes = (uint64_t)db_integer(db, SQL("SELECT count(*) FROM refreshes")),
        .symbols = (uint64_t)db_integer(db, SQL("SELECT count(DISTINCT build_id) FROM symbols")),
        .series =
            (uint64_t)db_integer(db, SQL("SELECT count(*) FROM series WHERE arrived > ? * 1000",
                                         sql_seconds_from_now(-3600))),
        .logged_slices =
            (uint64_t)db_integer(db, SQL("SELECT count(*) FROM series_log WHERE is_continued = 0")),
        .blocks = (uint64_t)db_integer(db, SQL("SELECT count(*) FROM series_blocks")),
        .series_bytes = (uint64_t)db_integer(
            db, SQL("SELECT coalesce(sum(bytes), 0) + (SELECT coalesce(sum(bytes), 0)"
                    " FROM series_log WHERE is_continued = 0) FROM series_blocks")),
    };
    return db_check(db, error) && store_measure_disk(store, &statistics->disk, error);
}

bool store_traffic(const Store *store, StoreTraffic *traffic) {
    const PostgresCounters *database = postgres_counters();
    const ObjectCounters *objects = &store->objects->counters;
    *traffic = (StoreTraffic){
        .statements = database->statements,
        .round_trips = database->round_trips,
        .database_failures = database->failures,
        .object_requests = objects->requests,
        .object_failures = objects->failures,
        .cache_hits = objects->cache_hits,
        .cache_misses = objects->cache_misses,
        .cache_bytes = objects->cache_bytes,
    };
    return store->is_shared;
}
