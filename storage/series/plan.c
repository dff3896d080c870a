#include "storage/series/plan.h"

#include <math.h>

#include "decoder/base/error.h"
#include "decoder/base/hash.h"
#include "storage/catalog/store_private.h"
#include "storage/series/plan_private.h"

/* NO_INDEX outside the range. */
static uint32_t bucket_of(const SeriesPlan *self, int64_t time) {
    if (time < self->edges[0] || time >= self->edges[self->buckets])
        return NO_INDEX;
    uint32_t low = 0, high = self->buckets;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(self->edges[middle] <= time ? &low : &high) = middle;
    }
    return low;
}

/* The bucket that a row of this tier and start counts in, or NO_INDEX if finer rows must be read
 * instead. Where there are none any more, an hour counts as one slice. */
static uint32_t bucket_of_row(const SeriesPlan *self, Tier tier, int64_t start) {
    uint32_t bucket = bucket_of(self, start);
    if (tier == TIER_SLICES || (tier == TIER_HOURS && start < self->horizons.thinned))
        return bucket;
    bool fits = bucket != NO_INDEX && start + tier_step(tier) <= self->edges[bucket + 1];
    return fits && !self->needs_slices ? bucket : NO_INDEX;
}

/* Whether the plan may use any of a part's rows. */
static bool is_wanted(const SeriesPlan *self, const Part *part) {
    bool is_thinned = part->tier == TIER_SLICES && part->window < self->horizons.thinned;
    if (part->is_rolled_up &&
        (is_thinned || bucket_of_row(self, part->tier + 1, part->window) != NO_INDEX))
        return false;
    if (part->is_logged)
        return index_map_find(&self->group_of_label_set, part->label_set, 0) != NO_INDEX;
    if (part->tier == TIER_SLICES)
        return true;
    int64_t end = part->window + tier_window(part->tier);
    for (int64_t start = part->first; start < end; start += tier_step(part->tier))
        if (bucket_of_row(self, part->tier, start) != NO_INDEX)
            return true;
    return false;
}

static void share_level(const SeriesPlan *self, const BlockRow *row, RowShare share,
                        RowShares *shares) {
    ReportedSpan span = span_of_slice(row);
    uint32_t first_cell = share.cell;
    for (uint32_t bucket = bucket_of(self, MAX(row->start, self->edges[0]));
         bucket < self->buckets && self->edges[bucket] / SECOND_MS < span.end; bucket++) {
        int64_t start = MAX(span.start, self->edges[bucket] / SECOND_MS);
        int64_t end = MIN(span.end, self->edges[bucket + 1] / SECOND_MS);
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

void plan_shares(const SeriesPlan *self, const PartReader *reader, bool uses_sums,
                 RowShares *shares) {
    Tier tier = reader->part->tier;
    shares->count = 0;
    for (uint32_t i = 0; i < reader->index.rows.count; i++) {
        const BlockRow *row = &reader->index.rows.at[i];
        if (row->event != self->event.event_key)
            continue;
        if (row->members) {
            if (uses_sums)
                substitute_sum(reader, i, shares);
            continue;
        }
        uint32_t group = index_map_find(&self->group_of_label_set, row->label_set, 0);
        if (group == NO_INDEX)
            continue;
        uint32_t bucket = bucket_of_row(self, tier, row->start);
        if (row->is_level && tier == TIER_SLICES)
            share_level(self, row, (RowShare){group * self->buckets, i}, shares);
        else if (bucket != NO_INDEX)
            vec_push(shares, (RowShare){group * self->buckets + bucket, i, 1});
    }
}

/* What a cell needs only while its totals are added up. */
typedef struct {
    long double weight;
    Reported reported;
} LevelSum;

typedef struct {
    SeriesPlan *plan;
    LevelSum *levels;     /* NULL for a flow */
    uint32_t *last_parts; /* for each cell, plus one */
    RowShares shares;
    bool overflowed;
} Totalling;

static void add_bounded(Totalling *self, uint64_t *total, uint64_t more) {
    self->overflowed |= more > INT64_MAX - *total;
    *total += more;
}

static void add_share(Totalling *self, const PartReader *reader, RowShare share) {
    const BlockRow *row = &reader->index.rows.at[share.row];
    CellTotals *totals = &self->plan->totals[share.cell];
    Tier tier = reader->part->tier;
    bool is_clipped = row->is_level && tier == TIER_SLICES;
    int64_t start = row->start + share.late_by * SECOND_MS;
    uint64_t length = is_clipped ? share.scale * (uint64_t)SECOND_MS : row->length;
    int64_t end = start + (tier == TIER_SLICES ? (int64_t)length : tier_step(tier));
    totals->start = totals->length ? MIN(totals->start, start) : start;
    totals->end = MAX(totals->end, end);
    totals->length += length;
    totals->slices += share.late_by ? 0 : row->slices;
    add_bounded(self, &totals->samples, row->samples);
    if (!self->levels) {
        add_bounded(self, &totals->weight, row->weight);
        return;
    }
    LevelSum *level = &self->levels[share.cell];
    level->weight += (long double)row->weight * share.scale;
    if (is_clipped)
        reported_add(&level->reported, (ReportedSpan){start / SECOND_MS, end / SECOND_MS});
    for (uint32_t i = 0; i < row->span_count; i++)
        reported_add(&level->reported, reader->index.spans.at[row->first_span + i]);
}

static bool add_part(Totalling *self, uint32_t part, GError **error) {
    SeriesPlan *plan = self->plan;
    if (!is_wanted(plan, &plan->parts.at[part]))
        return true;
    g_autoptr(PartReader) reader = part_reader_open(plan->objects, &plan->parts.at[part], error);
    if (!reader)
        return false;
    plan_shares(plan, reader, false, &self->shares);
    for (uint32_t i = 0; i < self->shares.count; i++) {
        RowShare share = self->shares.at[i];
        add_share(self, reader, share);
        if (self->last_parts[share.cell] != part + 1)
            vec_push(&plan->cell_parts, (CellPart){share.cell, part});
        self->last_parts[share.cell] = part + 1;
    }
    return deadline_check(plan->deadline, error);
}

static void average_levels(Totalling *self) {
    for (uint32_t cell = 0; self->levels && cell < self->plan->cell_count; cell++) {
        CellTotals *totals = &self->plan->totals[cell];
        LevelSum *level = &self->levels[cell];
        totals->reported = reported_join(&level->reported);
        long double average = floorl(level->weight / MAX(totals->reported, 1) + 0.5L);
        self->overflowed |= average >= (long double)INT64_MAX;
        totals->weight = self->overflowed ? 0 : (uint64_t)average;
        vec_clear(&level->reported.spans);
    }
}

static int by_cell(const void *left, const void *right) {
    const CellPart *a = left, *b = right;
    return ORDER(pair_key(a->cell, a->part), pair_key(b->cell, b->part));
}

static bool add_up(SeriesPlan *plan, GError **error) {
    g_autofree LevelSum *levels = g_new0(LevelSum, plan->event.is_level ? plan->cell_count : 0);
    g_autofree uint32_t *last_parts = g_new0(uint32_t, plan->cell_count);
    Totalling self = {plan, levels, last_parts};
    bool is_read = true;
    for (uint32_t part = 0; is_read && part < plan->parts.count; part++)
        is_read = add_part(&self, part, error);
    average_levels(&self);
    vec_clear(&self.shares);
    vec_sort(&plan->cell_parts, by_cell);
    return is_read && (!self.overflowed ||
                       fail(error, ERROR_BAD_SELECTION,
                            "the selected series weigh more than 2^63 together; narrow the range"));
}

static void list_parts(SeriesPlan *self, Db *db, const SeriesCells *cells) {
    g_autoptr(GHashTable) services = g_hash_table_new(hash_string, g_str_equal);
    for (uint32_t i = 0; i < cells->count; i++) {
        const Series *series = &cells->series[i];
        index_map_intern(&self->group_of_label_set, series->label_set, 0,
                         cells->groups ? cells->groups[i] : 0);
        if (series->period != self->event.period)
            self->event.period = 0;
        if (g_hash_table_add(services, (char *)series->service))
            parts_in_range(db, series->service, self->edges[0], self->edges[self->buckets],
                           &self->parts);
    }
}

SeriesPlan *series_plan(Snapshot *snapshot, const SeriesCells *cells, GError **error) {
    uint64_t cell_count = (uint64_t)(cells->groups ? cells->group_count : 1) * cells->buckets;
    if (cell_count > MAX_SERIES_CELLS) {
        error_set(error, ERROR_BAD_SELECTION,
                  "the query has more than %d groups × buckets; ask for fewer", MAX_SERIES_CELLS);
        return NULL;
    }
    g_autoptr(SeriesPlan) self = g_new(SeriesPlan, 1);
    *self = (SeriesPlan){
        .objects = snapshot->store->objects,
        .deadline = cells->deadline,
        .event = cells->series[0],
        .edges = g_new(int64_t, cells->buckets + 1),
        .buckets = cells->buckets,
        .cell_count = (uint32_t)cell_count,
        .needs_slices = cells->needs_slices,
        .horizons = series_horizons(snapshot->db),
        .totals = g_new0(CellTotals, cell_count),
    };
    for (uint32_t i = 0; i <= cells->buckets; i++) {
        int64_t edge = CLAMP(cells->edges[i], self->horizons.expired, END_OF_TIME);
        self->edges[i] = self->event.is_level ? round_down(edge, SECOND_MS) : edge;
    }
    list_parts(self, snapshot->db, cells);
    return db_check(snapshot->db, error) && add_up(self, error) ? g_steal_pointer(&self) : NULL;
}

void series_plan_free(SeriesPlan *plan) {
    index_map_clear(&plan->group_of_label_set);
    g_free(plan->edges);
    row_list_clear_Parts(&plan->parts);
    vec_clear(&plan->cell_parts);
    g_free(plan->totals);
    g_free(plan);
}

const CellTotals *series_plan_totals(const SeriesPlan *plan, uint32_t cell) {
    return &plan->totals[cell];
}
