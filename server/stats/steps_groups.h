/* Steps that came at one run, and the runs that show them best. */
#pragma once

#include "server/stats/steps.h"

typedef struct {
    Vec(const Step *) steps; /* the most exactly placed first; it gives the group its place */
    unsigned first, end;     /* the runs that no other step is likely to disturb */
    double size;             /* of its largest step */
} StepGroup;

typedef Vec(StepGroup) StepGroups;

/* Oldest first. Each step of the total is a group of its own. */
StepGroups group_steps(const Scan *scan);
void step_groups_clear(StepGroups *groups);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepGroups, step_groups_clear)

enum {
    MOST_RUNS_COMPARED = 50 /* a side */
};

typedef struct {
    unsigned count;
    unsigned runs[MOST_RUNS_COMPARED]; /* newest first */
} RunChoice;

typedef struct {
    RunChoice before, after;
} StepSides;

/* The runs a side with which a comparison would be all but sure to see the step. */
double runs_to_show(const Step *step);

/* Up to `most` runs a side, nearest to the group. It avoids spikes, and runs whose side is in
 * doubt. */
StepSides choose_sides(const Scan *scan, const StepGroup *group, unsigned most);
