#include "server/query/timeline.h"

typedef struct {
    Timeline *timeline;
    uint64_t end; /* just past the last sample of the longest profile */

    const Profile *profile;
    uint32_t *lane_of_thread;
} Plotter;

static uint64_t thread_key(int32_t pid, int32_t tid) {
    return pair_key((uint32_t)pid, (uint32_t)tid);
}

/* The first pass finds the span and the heaviest threads, so that only those need room. */
static bool survey(void *context, const Slice *slice, G_GNUC_UNUSED GError **error) {
    Plotter *self = context;
    Timeline *timeline = self->timeline;
    const Profile *profile = slice->profile;
    self->end = MAX(self->end, MIN(profile->last_time - profile->first_time, INT64_MAX) + 1);
    g_autofree uint64_t *weights = g_new0(uint64_t, profile->threads.count);
    for (uint32_t i = 0; i < slice->tally_count; i++)
        weights[slice->tallies[i].thread] += slice->tallies[i].weight;
    for (uint32_t i = 0; profile->first_time && i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.at[i];
        if (!weights[i])
            continue;
        uint32_t index = index_map_intern(
            &timeline->lane_index, thread_key(thread->pid, thread->tid), 0, timeline->lanes.count);
        if (index == timeline->lanes.count)
            vec_push(&timeline->lanes, (Lane){.pid = thread->pid, .tid = thread->tid});
        Lane *lane = &timeline->lanes.at[index];
        lane->weight += weights[i];
        if (weights[i] > lane->comm_weight) {
            lane->comm_weight = weights[i];
            lane->comm = names_text(&timeline->names,
                                    names_copy(&timeline->names, &profile->names, thread->comm));
        }
    }
    return true;
}

static int by_weight(const void *left, const void *right) {
    const Lane *a = left, *b = right;
    return a->weight != b->weight ? ORDER(b->weight, a->weight) : ORDER(a->tid, b->tid);
}

static void keep_heaviest(Timeline *timeline, unsigned max_lanes) {
    vec_sort(&timeline->lanes, by_weight);
    timeline->thread_count = timeline->lanes.count;
    timeline->lanes.count = MIN(timeline->lanes.count, max_lanes);
    index_map_clear(&timeline->lane_index);
    for (uint32_t i = 0; i < timeline->lanes.count; i++) {
        Lane *lane = &timeline->lanes.at[i];
        lane->weights = g_new0(uint64_t, timeline->buckets);
        index_map_intern(&timeline->lane_index, thread_key(lane->pid, lane->tid), 0, i);
    }
}

static void plot_sample(void *context, const SampleChunk *chunk, uint32_t index) {
    Plotter *self = context;
    Timeline *timeline = self->timeline;
    uint64_t time = chunk->column[COLUMN_TIME][index], weight = chunk->column[COLUMN_WEIGHT][index];
    uint64_t bucket = (time - self->profile->first_time - timeline->start) / timeline->step;
    if (!time || bucket >= timeline->buckets)
        return;
    timeline->weights[bucket] += weight;
    uint32_t lane =
        self->lane_of_thread[self->profile->tallies.at[chunk->column[COLUMN_TALLY][index]].thread];
    if (lane != NO_INDEX)
        timeline->lanes.at[lane].weights[bucket] += weight;
}

static bool plot(void *context, const Slice *slice, GError **error) {
    Plotter *self = context;
    const Profile *profile = self->profile = slice->profile;
    g_autofree uint32_t *lane_of_thread = self->lane_of_thread =
        g_new(uint32_t, profile->threads.count);
    for (uint32_t i = 0; i < profile->threads.count; i++)
        lane_of_thread[i] =
            index_map_find(&self->timeline->lane_index,
                           thread_key(profile->threads.at[i].pid, profile->threads.at[i].tid), 0);
    return slice_samples(slice, 1 << COLUMN_TIME | 1 << COLUMN_WEIGHT, plot_sample, self, error);
}

Timeline *timeline_build(Selection *selection, const Query *query, unsigned buckets,
                         unsigned max_lanes, GError **error) {
    g_autoptr(Timeline) timeline = g_new(Timeline, 1);
    *timeline = (Timeline){.buckets = buckets, .weights = g_new0(uint64_t, buckets)};
    names_init(&timeline->names);
    Plotter plotter = {.timeline = timeline};
    if (!query_run(selection, query, DETAIL_FUNCTIONS, survey, &plotter, &timeline->coverage,
                   error))
        return NULL;
    keep_heaviest(timeline, max_lanes);
    const SampleFilter *range = &query->samples;
    uint64_t end = range->has_range && range->end != OPEN_END ? range->end : plotter.end;
    timeline->start = range->has_range ? range->start : 0;
    timeline->step = end > timeline->start ? (end - timeline->start - 1) / buckets + 1 : 1;

    Coverage again = {0};
    bool plotted = query_run(selection, query, DETAIL_FUNCTIONS, plot, &plotter, &again, error);
    coverage_clear(&again);
    return plotted ? g_steal_pointer(&timeline) : NULL;
}

void timeline_free(Timeline *timeline) {
    for (uint32_t i = 0; i < timeline->lanes.count; i++)
        g_free(timeline->lanes.at[i].weights);
    vec_clear(&timeline->lanes);
    coverage_clear(&timeline->coverage);
    names_clear(&timeline->names);
    index_map_clear(&timeline->lane_index);
    g_free(timeline->weights);
    g_free(timeline);
}
