/* Which of a part's rows count in which of a query's cells; plan.h has the rules. For storage/
 * only. */
#pragma once

#include "decoder/base/index_map.h"
#include "storage/series/part_reader.h"

typedef struct {
    uint32_t event; /* its key */
    IndexMap group_of_label_set;
    int64_t *edges;
    uint32_t buckets;
    bool needs_slices;
    SeriesHorizons horizons;
} CellLayout;

/* What one row adds to one cell. */
typedef struct {
    uint32_t cell, row;
    uint32_t scale;   /* of its weights: the seconds of a level's slice, or else 1 */
    uint32_t late_by; /* the seconds of a level's slice that come before the bucket */
} RowShare;

typedef Vec(RowShare) RowShares;

/* False if the part need not be opened. */
bool part_may_have_shares(const CellLayout *layout, const Part *part);

/* Replaces `shares` with those of a part's rows, in the rows' order. With `uses_sums`, a sum
 * replaces its rows if they all go wholly to one cell. */
void part_shares(const CellLayout *layout, const PartReader *reader, bool uses_sums,
                 RowShares *shares);
