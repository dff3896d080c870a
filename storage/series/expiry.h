/* Retention of series. A horizon moves first, which hides what is behind it from every query at
 * once, and the blocks are deleted afterwards. */
#pragma once

#include "storage/catalog/catalog.h"

/* Unix milliseconds, or 0 to keep everything. */
typedef struct {
    int64_t series; /* earlier hours are deleted */
    int64_t slices; /* earlier hours keep only their roll-ups */
} SeriesCutoffs;

/* Does a bounded amount of work, and counts it in `jobs`; more may then be due. */
bool series_expire(Store *store, SeriesCutoffs cutoffs, unsigned *jobs, GError **error);
