/* The archive in figures, for monitoring. */
#pragma once

#include "storage/store.h"

typedef struct {
    uint64_t profiles, refreshes, symbols;
    uint64_t database_bytes, file_bytes, free_bytes;
} Census;

bool store_take_census(Store *store, Census *census, GError **error);
