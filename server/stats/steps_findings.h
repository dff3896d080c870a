/* A step as it is reported: in the units of the runs, and with what became of it. */
#pragma once

#include "server/stats/steps_groups.h"

typedef struct {
    uint32_t column;
    double before, after; /* raw means, without spikes */
    double change;        /* net of the size factors, at the size of the runs before */
} Levels;

typedef struct {
    Levels levels;
    bool is_inclusive;
    uint32_t moved_with; /* as in Change */

    Split split; /* the runs that the raw means are of */
    unsigned runs_before, runs_after;
    unsigned earliest, latest; /* as in Step */
    StepSides sides;           /* for a link to a comparison */

    double fraction, standard_error; /* of the total before */
    Vec(Levels) functions;           /* that a caller accounts for, largest first */

    double remaining;   /* the part of `fraction` that later findings left, from 0 to 1 */
    unsigned undone_at; /* the run from which none is left, or 0 */
} Finding;

typedef Vec(Finding) Findings;

/* What one function's weight did across a step, which may be another function's. */
Finding finding_at(const Scan *scan, const Step *step, uint32_t column, bool is_inclusive);

/* Fills in what became of each, and sorts them, largest first. */
void findings_finish(Findings *findings);
void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)
