/* Scans a history for lasting steps. docs/reference/changes.md gives the method. The files steps*.c
 * are pure functions of their matrices. */
#pragma once

#include "decoder/base/deadline.h"
#include "server/stats/steps_matrix.h"
#include "server/stats/steps_search.h"

enum {
    FEWEST_RUNS_SCANNED = 2 * FEWEST_RUNS_AT_A_LEVEL
};

typedef struct {
    const RunMatrix *matrix;
    double *sizes;   /* by run */
    Noise noises[2]; /* of self and of inclusive weights */

    /* A function's steps are together, oldest first. Those of TOTAL_COLUMN come first, and are the
     * only ones whose levels are not net of the sizes. */
    Steps steps;
    Vec(uint32_t)
        drifted; /* columns that end far from where they began, with no step; heaviest first */
} Scan;

/* Fills a zeroed scan, which the caller clears whatever the result. Only the deadline fails it. */
bool scan_for_steps(const RunMatrix *matrix, Deadline *deadline, Scan *scan, GError **error);
void scan_clear(Scan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

/* Sets `is_spike` for the runs that are spikes of that function, and leaves the rest alone. */
void scan_mark_spikes(const Scan *scan, uint32_t column, bool is_inclusive, bool *is_spike);

static inline bool steps_may_coincide(const Step *a, const Step *b) {
    return a->earliest <= b->latest && b->earliest <= a->latest;
}
