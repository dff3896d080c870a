/* While samples are plotted, each row of weights holds the differences between neighbouring steps,
 * so that a wait costs the same however many steps it spans. They wrap, and their sums do not. */
#include "server/query/timeline.h"

#include "decoder/model/waits.h"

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
static bool measure(void *context, const FilteredProfile *filtered, G_GNUC_UNUSED GError **error) {
    Plotter *self = context;
    Timeline *timeline = self->timeline;
    const Profile *profile = filtered->profile;
    self->end = MAX(self->end, MIN(profile->last_time - profile->first_time, INT64_MAX) + 1);
    g_autofree uint64_t *weights = g_new0(uint64_t, profile->threads.count);
    for (uint32_t i = 0; i < filtered->tally_count; i++)
        weights[filtered->tallies[i].thread] += filtered->tallies[i].weight;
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
        lane->weights = g_new0(uint64_t, timeline->buckets + 1);
        index_map_intern(&timeline->lane_index, thread_key(lane->pid, lane->tid), 0, i);
    }
}

/* Adds `weight` to each step from `first` up to `end`, which is excluded. */
static inline void add_to_steps(Plotter *self, uint64_t tally, uint64_t first, uint64_t end,
                                uint64_t weight) {
    Timeline *timeline = self->timeline;
    timeline->weights[first] += weight;
    timeline->weights[end] -= weight;
    uint32_t lane = self->lane_of_thread[self->profile->tallies.at[tally].thread];
    if (lane == NO_INDEX)
        return;
    timeline->lanes.at[lane].weights[first] += weight;
    timeline->lanes.at[lane].weights[end] -= weight;
}

static void plot_sample(void *context, const SampleChunk *chunk, uint32_t index) {
    Plotter *self = context;
    Timeline *timeline = self->timeline;
    uint64_t time = chunk->column[COLUMN_TIME][index], weight = chunk->column[COLUMN_WEIGHT][index];
    uint64_t bucket = (time - self->profile->first_time - timeline->start) / timeline->step;
    if (time && bucket < timeline->buckets)
        add_to_steps(self, chunk->column[COLUMN_TALLY][index], bucket, bucket + 1, weight);
}

/* Each step gets the time that the wait spent in it. */
static void plot_wait(void *context, const SampleChunk *chunk, uint32_t index) {
    Plotter *self = context;
    const Timeline *timeline = self->timeline;
    uint64_t time = chunk->column[COLUMN_TIME][index], left = chunk->column[COLUMN_WEIGHT][index];
    uint64_t tally = chunk->column[COLUMN_TALLY][index], step = timeline->step;
    uint64_t offset = time - self->profile->first_time - timeline->start, first = offset / step;
    if (!time || first >= timeline->buckets)
        return;
    uint64_t head = MIN(left, step - offset % step);
    add_to_steps(self, tally, first, first + 1, head);
    left -= head;
    uint64_t last = first + 1 + MIN(left / step, timeline->buckets - first - 1);
    add_to_steps(self, tally, first + 1, last, step);
    if (last < timeline->buckets)
        add_to_steps(self, tally, last, last + 1, left % step);
}

static void sum_differences(uint64_t *weights, unsigned count) {
    for (unsigned i = 1; i < count; i++)
        weights[i] += weights[i - 1];
}

static bool plot(void *context, const FilteredProfile *filtered, GError **error) {
    Plotter *self = context;
    const Profile *profile = self->profile = filtered->profile;
    g_autofree uint32_t *lane_of_thread = self->lane_of_thread =
        g_new(uint32_t, profile->threads.count);
    for (uint32_t i = 0; i < profile->threads.count; i++)
        lane_of_thread[i] =
            index_map_find(&self->timeline->lane_index,
                           thread_key(profile->threads.at[i].pid, profile->threads.at[i].tid), 0);
    bool lasts = event_time_mark(profile, filtered->event) != MARKS_INSTANT;
    return visit_samples(filtered, 1 << COLUMN_TIME | 1 << COLUMN_WEIGHT,
                         lasts ? plot_wait : plot_sample, self, error);
}

Timeline *timeline_build(Selection *selection, const Query *query, unsigned buckets,
                         unsigned max_lanes, GError **error) {
    g_autoptr(Timeline) timeline = g_new(Timeline, 1);
    *timeline = (Timeline){.buckets = buckets, .weights = g_new0(uint64_t, buckets + 1)};
    names_init(&timeline->names);
    Plotter plotter = {.timeline = timeline};
    if (!query_run(selection, query, DETAIL_FUNCTIONS, measure, &plotter, &timeline->coverage,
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
    sum_differences(timeline->weights, buckets);
    for (uint32_t i = 0; i < timeline->lanes.count; i++)
        sum_differences(timeline->lanes.at[i].weights, buckets);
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
