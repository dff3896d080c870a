/* The inside of a plan, for reader.c. */
#pragma once

#include "decoder/base/index_map.h"
#include "storage/series/part_reader.h"
#include "storage/series/plan.h"

typedef struct {
    uint32_t cell, part;
} CellPart;

struct SeriesPlan {
    ObjectStore *objects;
    Deadline *deadline;
    Series event; /* one of the series; its period is 0 unless all agree */
    IndexMap group_of_label_set;
    int64_t *edges;
    uint32_t buckets, cell_count;
    bool needs_slices;
    SeriesHorizons horizons;

    Parts parts;
    Vec(CellPart) cell_parts; /* the parts that have rows for each cell, in that order */
    CellTotals *totals;
};

/* What one row adds to one cell. */
typedef struct {
    uint32_t cell, row;
    uint32_t scale;   /* of its weights: the seconds of a level's slice, or else 1 */
    uint32_t late_by; /* the seconds of a level's slice that come before the bucket */
} RowShare;

typedef Vec(RowShare) RowShares;

/* Replaces `shares` with those of a part's rows, in the rows' order. With `uses_sums`, a sum
 * replaces its rows if they all go wholly to one cell. */
void plan_shares(const SeriesPlan *plan, const PartReader *reader, bool uses_sums,
                 RowShares *shares);
