/* Weight over time, in equal steps. Each profile's time counts from its own first sample. */
#pragma once

#include "server/query/query.h"

typedef struct {
    int32_t pid, tid;
    const char *comm; /* the one that the thread had for most of its weight */
    uint64_t weight, comm_weight;
    uint64_t *weights; /* one for each step */
} Lane;

typedef struct {
    Coverage coverage;
    uint64_t start, step; /* nanoseconds */
    unsigned buckets;
    uint64_t *weights;
    Vec(Lane) lanes; /* heaviest first */
    uint32_t thread_count;

    Names names;
    IndexMap lane_index;
} Timeline;

/* Only the `max_lanes` heaviest threads get a lane. Samples without a time are in no step, and a
 * wait is spread over those that it spans. */
Timeline *timeline_build(Selection *selection, const Query *query, unsigned buckets,
                         unsigned max_lanes, GError **error);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)
