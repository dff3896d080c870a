#include "storage/series/shares.h"

/* NO_INDEX outside the range. */
static uint32_t bucket_of(const CellLayout *layout, int64_t time) {
    if (time < layout->edges[0] || time >= layout->edges[layout->buckets])
        return NO_INDEX;
    uint32_t low = 0, high = layout->buckets;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(layout->edges[middle] <= time ? &low : &high) = middle;
    }
    return low;
}

/* The bucket that a row of this tier and start counts in, or NO_INDEX if finer rows must be read
 * instead. Where there are none any more, an hour counts as one slice. */
static uint32_t bucket_of_row(const CellLayout *layout, Tier tier, int64_t start) {
    uint32_t bucket = bucket_of(layout, start);
    if (tier == TIER_SLICES || (tier == TIER_HOURS && start < layout->horizons.thinned))
        return bucket;
    bool fits = bucket != NO_INDEX && start + tier_step(tier) <= layout->edges[bucket + 1];
    return fits && !layout->needs_slices ? bucket : NO_INDEX;
}

bool part_may_have_shares(const CellLayout *layout, const Part *part) {
    bool is_thinned = part->tier == TIER_SLICES && part->window < layout->horizons.thinned;
    if (part->is_rolled_up &&
        (is_thinned || bucket_of_row(layout, part->tier + 1, part->window) != NO_INDEX))
        return false;
    if (part->is_logged)
        return index_map_find(&layout->group_of_label_set, part->label_set, 0) != NO_INDEX;
    if (part->tier == TIER_SLICES)
        return true;
    int64_t end = part->window + tier_window(part->tier);
    for (int64_t start = part->first; start < end; start += tier_step(part->tier))
        if (bucket_of_row(layout, part->tier, start) != NO_INDEX)
            return true;
    return false;
}

static void share_level(const CellLayout *layout, const BlockRow *row, RowShare share,
                        RowShares *shares) {
    ReportedSpan span = span_of_slice(row);
    uint32_t first_cell = share.cell;
    for (uint32_t bucket = bucket_of(layout, MAX(row->start, layout->edges[0]));
         bucket < layout->buckets && layout->edges[bucket] / SECOND_MS < span.end; bucket++) {
        int64_t start = MAX(span.start, layout->edges[bucket] / SECOND_MS);
        int64_t end = MIN(span.end, layout->edges[bucket + 1] / SECOND_MS);
        if (start < end)
            vec_push(shares, (RowShare){first_cell + bucket, share.row, (uint32_t)(end - start),
                                        (uint32_t)(start - span.start)});
    }
}

static void substitute_sum(const PartReader *reader, uint32_t sum, RowShares *shares) {
    const BlockRow *rows = reader->index.rows.at;
    uint32_t members = rows[sum].members;
    if (shares->count < members)
        return;
    RowShare *first = &shares->at[shares->count - members];
    bool is_scaled = rows[sum].is_level && reader->part->tier == TIER_SLICES;
    for (uint32_t i = 0; i < members; i++)
        if (first[i].row != sum - members + i || first[i].cell != first->cell ||
            (is_scaled && first[i].scale != rows[first[i].row].length / SECOND_MS))
            return;
    *first = (RowShare){first->cell, sum, 1};
    shares->count -= members - 1;
}

void part_shares(const CellLayout *layout, const PartReader *reader, bool uses_sums,
                 RowShares *shares) {
    Tier tier = reader->part->tier;
    shares->count = 0;
    for (uint32_t i = 0; i < reader->index.rows.count; i++) {
        const BlockRow *row = &reader->index.rows.at[i];
        if (row->event != layout->event)
            continue;
        if (row->members) {
            if (uses_sums)
                substitute_sum(reader, i, shares);
            continue;
        }
        uint32_t group = index_map_find(&layout->group_of_label_set, row->label_set, 0);
        if (group == NO_INDEX)
            continue;
        uint32_t bucket = bucket_of_row(layout, tier, row->start);
        if (row->is_level && tier == TIER_SLICES)
            share_level(layout, row, (RowShare){group * layout->buckets, i}, shares);
        else if (bucket != NO_INDEX)
            vec_push(shares, (RowShare){group * layout->buckets + bucket, i, 1});
    }
}
