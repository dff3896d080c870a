/* Counts and sizes of the archive, for monitoring. */
#pragma once

#include "storage/catalog/catalog.h"

typedef struct {
    uint64_t profiles, refreshes, symbols;
    uint64_t series; /* that had a push within the last hour */
    uint64_t logged_slices, blocks, series_bytes;
    DiskUsage disk;
} StoreStatistics;

bool store_statistics(Store *store, StoreStatistics *statistics, GError **error);
