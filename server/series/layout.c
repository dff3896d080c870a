#include "server/series/layout.h"

#include <math.h>

#include "decoder/base/index_map.h"
#include "server/stats/drift_models.h"
#include "storage/series/tiers.h"

#define NEGLIGIBLE_TURNOVER 0.01 /* of that of sides with no process in common */
#define NEARLY_ALL 0.9           /* of a span of time */

enum {
    MOST_GROUPS = 24,       /* a side, where they are the runs */
    MOST_GROUPS_BY_TIME = 8 /* where each is cut into batches too */
};

Presence presences_sum(const Presences *series) {
    Presence all = {0};
    for (const Presence *each = series->at; each && each < series->at + series->count; each++)
        if (each->length)
            all = (Presence){0, all.length ? MIN(all.start, each->start) : each->start,
                             MAX(all.end, each->end), all.length + each->length,
                             all.slices + each->slices};
    return all;
}

static int64_t slice_length(Presence presence) {
    double seconds = (double)presence.length / (double)MAX(presence.slices, 1) / SECOND_MS;
    return MAX(llround(seconds), 1) * SECOND_MS;
}

static int64_t round_up(int64_t time, int64_t step) {
    return round_down(time + step - 1, step);
}

static int64_t stored_step(int64_t least) {
    static const int64_t minutes[] = {5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 720};
    for (size_t i = 0; i < G_N_ELEMENTS(minutes); i++)
        if (minutes[i] * MINUTE_MS >= least)
            return minutes[i] * MINUTE_MS;
    return round_up(least, DAY_MS);
}

Edges equal_steps(int64_t from, int64_t to, Presence all, unsigned most) {
    int64_t start = MAX(all.start, from), end = MIN(all.end, to), slice = slice_length(all);
    int64_t step = round_up(MAX((end - start) / (most - 1), 1), slice), first = start + step;
    if (2 * step > tier_sum_span(TIER_SLICES)) {
        step = stored_step(step);
        first = round_up(start + step / 2, step);
    }
    Edges edges = {0};
    vec_push(&edges, from);
    for (int64_t edge = first; edge + step / 2 <= end && edges.count < most; edge += step)
        vec_push(&edges, edge);
    vec_push(&edges, to);
    return edges;
}

void side_layout_clear(SideLayout *side) {
    vec_clear(&side->series);
    vec_clear(&side->groups);
    vec_clear(&side->edges);
}

static double part_of(const Presence *series, Presence all) {
    return (double)series->length / (double)all.length;
}

static double squared_parts(const Presences *series) {
    Presence all = presences_sum(series);
    double sum = 0;
    for (uint32_t i = 0; i < series->count; i++)
        sum += pow(part_of(&series->at[i], all), 2);
    return sum;
}

/* The products of each process's parts of the two sides, added up. */
static double overlap_of(const Presences *base, const Presences *candidate) {
    Presence before = presences_sum(base), after = presences_sum(candidate);
    IndexMap places = {0};
    for (uint32_t i = 0; i < base->count; i++)
        index_map_intern(&places, base->at[i].label_set, 0, i);
    double sum = 0;
    for (uint32_t i = 0; i < candidate->count; i++) {
        uint32_t place = index_map_find(&places, candidate->at[i].label_set, 0);
        if (place != NO_INDEX)
            sum += part_of(&base->at[place], before) * part_of(&candidate->at[i], after);
    }
    index_map_clear(&places);
    return sum;
}

/* Whether each series that has anything runs through nearly all of that time. */
static bool all_cover(const Presences *series, int64_t start, int64_t end) {
    for (uint32_t i = 0; i < series->count; i++) {
        const Presence *each = &series->at[i];
        double needed = NEARLY_ALL * (double)(end - start - slice_length(*each));
        if (each->length && (double)(each->end - each->start) < needed)
            return false;
    }
    return true;
}

static int by_length_descending(const void *left, const void *right, void *context) {
    const Presence *series = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return series[a].length != series[b].length ? ORDER(series[b].length, series[a].length)
                                                : ORDER(a, b);
}

/* Each series, the longest first, joins the group that has least. */
static void make_groups(SideLayout *side, double processes, uint32_t most) {
    uint32_t count = side->series.count;
    side->group_count = CLAMP((uint32_t)lround(processes), 1, most);
    vec_extend(&side->groups, count);
    g_autofree uint32_t *order = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_length_descending, side->series.at);
    uint64_t lengths[MOST_GROUPS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t least = 0;
        for (uint32_t group = 1; group < side->group_count; group++)
            least = lengths[group] < lengths[least] ? group : least;
        side->groups.at[order[i]] = least;
        lengths[least] += side->series.at[order[i]].length;
    }
}

static void lay_out_side(SideLayout *side, const Replication *replication, double processes) {
    if (replication->runs == RUNS_ARE_GROUPS) {
        make_groups(side, processes, MOST_GROUPS);
        vec_push(&side->edges, side->from);
        vec_push(&side->edges, side->to);
        return;
    }
    make_groups(side, processes, replication->processes.turnover > 0 ? MOST_GROUPS_BY_TIME : 1);
    side->edges = equal_steps(side->from, side->to, presences_sum(&side->series), MOST_BATCHES);
}

Replication lay_out(SideLayout *base, SideLayout *candidate) {
    double of_base = squared_parts(&base->series), of_candidate = squared_parts(&candidate->series);
    double overlap = overlap_of(&base->series, &candidate->series);
    double turnover = of_base + of_candidate - 2 * overlap;
    if (turnover < NEGLIGIBLE_TURNOVER * (of_base + of_candidate))
        turnover = 0;
    Replication replication = {.processes = {1 / of_base, 1 / of_candidate, turnover}, .looks = 1};
    Presence before = presences_sum(&base->series), after = presences_sum(&candidate->series);
    int64_t start = MIN(before.start, after.start), end = MAX(before.end, after.end);
    bool are_replicated = overlap == 0 && lround(1 / of_base) + lround(1 / of_candidate) > 2;
    if (are_replicated && all_cover(&base->series, start, end) &&
        all_cover(&candidate->series, start, end))
        replication.runs = RUNS_ARE_GROUPS;
    /* Sides of one time differ in their processes or their filters, and each has its own drift. */
    replication.shares_drift =
        are_replicated || MIN(base->to, candidate->to) <= MAX(base->from, candidate->from) ||
        MIN(before.end, after.end) - MAX(before.start, after.start) <= slice_length(after);
    lay_out_side(base, &replication, replication.processes.base_count);
    lay_out_side(candidate, &replication, replication.processes.count);
    return replication;
}
