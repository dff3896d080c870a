#include "server/stats/steps_groups.h"

#include <math.h>

#define SURE_STANDARD_ERRORS 7.0

enum {
    FEWEST_UNDISTURBED = 5, /* runs a side that a neighbouring group leaves */
    LARGE_GROUP = 8,
    MOST_SEARCHED_FOR_SPIKES = 4,
};

static double size_of(const Step *step) {
    return fabs(step->after - step->before);
}

static int by_exactness(const void *left, const void *right) {
    const Step *a = *(const Step *const *)left, *b = *(const Step *const *)right;
    if (a->latest - a->earliest != b->latest - b->earliest)
        return ORDER(a->latest - a->earliest, b->latest - b->earliest);
    int order = ORDER(size_of(b) / b->standard_error, size_of(a) / a->standard_error);
    return order ? order : ORDER(a, b);
}

static int by_place(const void *left, const void *right) {
    const Step *a = ((const StepGroup *)left)->steps.at[0];
    const Step *b = ((const StepGroup *)right)->steps.at[0];
    return a->split.at != b->split.at ? ORDER(a->split.at, b->split.at) : ORDER(a, b);
}

/* Of a large group's steps, or a caller's, some are misplaced by chance. */
static bool may_join(const StepGroup *group, const Step *step) {
    const Step *lead = group->steps.at[0];
    bool is_large = group->steps.count >= LARGE_GROUP || lead->is_inclusive;
    return lead->column != TOTAL_COLUMN && step->column != TOTAL_COLUMN &&
           lead->split.at >= (is_large ? step->loose_earliest : step->earliest) &&
           lead->split.at <= (is_large ? step->loose_latest : step->latest);
}

/* The nearest group that lies where the step may; a large one before any other. */
static StepGroup *group_for(const StepGroups *groups, const Step *step) {
    StepGroup *nearest = NULL;
    int least = INT_MAX;
    for (uint32_t i = 0; i < groups->count; i++) {
        const Step *lead = groups->at[i].steps.at[0];
        int distance = abs((int)lead->split.at - (int)step->split.at) +
                       (groups->at[i].steps.count >= LARGE_GROUP ? 0 : INT_MAX / 2);
        if (may_join(&groups->at[i], step) && distance < least) {
            nearest = &groups->at[i];
            least = distance;
        }
    }
    return nearest;
}

static void keep_clear_of(StepGroup *group, const Step *other) {
    const Step *lead = group->steps.at[0];
    if (other->latest < lead->earliest && lead->earliest >= FEWEST_UNDISTURBED)
        group->first = MAX(group->first, MIN(other->split.at, lead->earliest - FEWEST_UNDISTURBED));
    if (other->earliest > lead->latest)
        group->end = MIN(group->end, MAX(other->split.at, lead->latest + FEWEST_UNDISTURBED));
}

StepGroups group_steps(const Scan *scan) {
    Vec(const Step *) steps = {0};
    for (uint32_t i = 0; i < scan->steps.count; i++)
        vec_push(&steps, &scan->steps.at[i]);
    vec_sort(&steps, by_exactness);
    StepGroups groups = {0};
    for (uint32_t i = 0; i < steps.count; i++) {
        const Step *step = steps.at[i];
        StepGroup *group = group_for(&groups, step);
        if (!group) {
            vec_push(&groups, (StepGroup){.end = scan->matrix->runs});
            group = &groups.at[groups.count - 1];
        }
        vec_push(&group->steps, step);
        group->first = MAX(group->first, step->split.first);
        group->end = MIN(group->end, step->split.end);
        group->size = MAX(group->size, size_of(step));
    }
    vec_clear(&steps);
    vec_sort(&groups, by_place);
    for (uint32_t i = 0; i < groups.count; i++)
        for (uint32_t k = 0; k < groups.count; k++)
            keep_clear_of(&groups.at[i], groups.at[k].steps.at[0]);
    return groups;
}

void step_groups_clear(StepGroups *groups) {
    for (uint32_t i = 0; i < groups->count; i++)
        vec_clear(&groups->at[i].steps);
    vec_clear(groups);
}

double runs_to_show(const Step *step) {
    double before = step->split.at - step->split.first, after = step->split.end - step->split.at;
    return 2 * pow(SURE_STANDARD_ERRORS * step->standard_error / size_of(step), 2) /
           (1 / before + 1 / after);
}

/* Takes runs from `first` to before `end`, beginning with the newest or with the oldest. */
static RunChoice take_runs(unsigned first, unsigned end, bool newest, unsigned most,
                           const bool *is_spike) {
    RunChoice taken = {0}, choice = {0};
    for (unsigned i = 0; first + i < end && taken.count < most; i++) {
        unsigned run = newest ? end - 1 - i : first + i;
        if (!is_spike || !is_spike[run])
            taken.runs[taken.count++] = run;
    }
    for (; choice.count < taken.count; choice.count++)
        choice.runs[choice.count] =
            taken.runs[newest ? choice.count : taken.count - 1 - choice.count];
    return choice;
}

StepSides choose_sides(const Scan *scan, const StepGroup *group, unsigned most) {
    g_autofree bool *is_spike = g_new0(bool, scan->matrix->runs);
    for (uint32_t i = 0; i < MIN(group->steps.count, MOST_SEARCHED_FOR_SPIKES); i++)
        scan_mark_spikes(scan, group->steps.at[i]->column, group->steps.at[i]->is_inclusive,
                         is_spike);
    const Step *lead = group->steps.at[0];
    StepSides sides = {take_runs(group->first, lead->earliest, true, most, is_spike),
                       take_runs(lead->latest, group->end, false, most, is_spike)};
    if (sides.before.count < FEWEST_RUNS_AT_A_LEVEL)
        sides.before = take_runs(group->first, lead->split.at, true, most, NULL);
    if (sides.after.count < FEWEST_RUNS_AT_A_LEVEL)
        sides.after = take_runs(lead->split.at, group->end, false, most, NULL);
    return sides;
}
