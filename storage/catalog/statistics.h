/* Counts and sizes of the archive, and of the requests to its stores, for monitoring. */
#pragma once

#include "storage/catalog/catalog.h"

typedef struct {
    uint64_t profiles, refreshes, symbols;
    uint64_t series; /* that had a push within the last hour */
    uint64_t logged_slices, blocks, series_bytes;
    DiskUsage disk;
} StoreStatistics;

bool store_statistics(Store *store, StoreStatistics *statistics, GError **error);

/* Of this server, since its start. */
typedef struct {
    uint64_t statements, round_trips, database_failures;
    uint64_t object_requests, object_failures, cache_hits, cache_misses, cache_bytes;
} StoreTraffic;

/* False unless the stores are shared. */
bool store_traffic(const Store *store, StoreTraffic *traffic);
