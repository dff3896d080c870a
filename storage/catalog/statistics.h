/* Counts and sizes of the archive, for monitoring. */
#pragma once

#include "storage/catalog/catalog.h"

typedef struct {
    uint64_t profiles, refreshes, symbols;
    DiskUsage disk;
} StoreStatistics;

bool store_statistics(Store *store, StoreStatistics *statistics, GError **error);
