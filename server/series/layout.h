/* Chooses the cells in which two sides' series are read for a comparison. It reads nothing itself.
 * Times are Unix milliseconds. */
#pragma once

#include "server/stats/replication.h"

/* What one series has within a side's range. */
typedef struct {
    uint32_t label_set;
    int64_t start, end;
    uint64_t length, slices; /* the length is 0 if it has nothing */
} Presence;

typedef Vec(Presence) Presences;

/* All of them as one. */
Presence presences_sum(const Presences *series);

typedef Vec(int64_t) Edges;

/* Cuts the range from `from` to `to` into at most `most` buckets, which is at least 2. The part
 * that `all` covers is cut into equal steps, none shorter than a slice. Long steps lie on multiples
 * of five minutes, hours or days, for which sums are stored; the first and last may then differ. */
Edges equal_steps(int64_t from, int64_t to, Presence all, unsigned most);

typedef struct {
    /* The caller sets these. At least one series has a length. */
    int64_t from, to;
    Presences series;

    Vec(uint32_t) groups; /* for each series */
    uint32_t group_count;
    Edges edges; /* of the batches */
} SideLayout;

void side_layout_clear(SideLayout *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SideLayout, side_layout_clear)

/* Lays out both sides. The result has no cells yet. */
Replication lay_out(SideLayout *base, SideLayout *candidate);
