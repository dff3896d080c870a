/* Which stored rows answer a query, and their totals. The query divides its series into groups and
 * its range into buckets, and each pair of those is a cell: `group * buckets + bucket`.
 *
 * A flow's slice counts in the bucket in which it starts. A level's counts in each bucket for the
 * seconds that it overlaps it. A roll-up stands in for its slices wherever its whole step lies in
 * one bucket, so the answer is the same whatever has been compacted. */
#pragma once

#include "storage/series/series.h"
#include "storage/series/shares.h"

enum {
    MAX_SERIES_CELLS = 1000000
};

typedef struct {
    const Series *series;   /* all of one event_key; at least one */
    const uint32_t *groups; /* for each series; NULL puts all in one */
    uint32_t count, group_count;

    const int64_t *edges; /* where each bucket starts, and then where the last ends; ascending */
    uint32_t buckets;

    bool needs_slices; /* it names a tag that roll-ups lack: see tag_is_in_slices_only */
    /* A level is averaged over the seconds in which any group reported, and not only the cell's,
     * so that a bucket's cells add up to what one group of all the series would weigh. */
    bool groups_add_up;
    Deadline *deadline; /* may be NULL */
} SeriesCells;

typedef struct {
    uint64_t slices; /* that start in it */
    uint64_t samples;
    uint64_t weight;   /* a flow's sum, or a level's average over `reported` */
    uint64_t length;   /* of its slices, added up over the series; 0 only if the cell is empty */
    uint64_t reported; /* for a level: the seconds in which any of its series had a value */
    uint64_t carry;    /* for a level: what is added to value × seconds before dividing by those */
    /* Where its rows start and end. For a roll-up, that is its whole step. */
    int64_t start, end;
} CellTotals;

typedef struct {
    uint32_t cell, part;
} CellPart;

/* Its members are for storage/ only. */
typedef struct {
    ObjectStore *objects;
    Deadline *deadline;
    Series event;
    CellLayout layout;
    uint32_t cell_count, series_count;

    Parts parts;
    Vec(CellPart) cell_parts; /* the parts that have rows for each cell, in that order */
    CellTotals *totals;
} SeriesPlan;

/* It reads only the blocks' indexes. The series' strings and the deadline must outlive the result;
 * the snapshot and the arrays need not. */
SeriesPlan *series_plan(Snapshot *snapshot, const SeriesCells *cells, GError **error);
void series_plan_free(SeriesPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeriesPlan, series_plan_free)

const CellTotals *series_plan_totals(const SeriesPlan *plan, uint32_t cell);

/* One of the series. Its period is 0 unless all agree. */
static inline const Series *series_plan_event(const SeriesPlan *plan) {
    return &plan->event;
}

/* How many of the series have rows in any cell. */
static inline uint32_t series_plan_series_count(const SeriesPlan *plan) {
    return plan->series_count;
}
