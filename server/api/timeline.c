#include "server/query/timeline.h"

#include "server/api/api.h"
#include "server/api/common/selection.h"

enum {
    DEFAULT_BUCKETS = 100,
    MAX_BUCKETS = 100000,
    DEFAULT_LANES = 64,
    MAX_CELLS = 2000000
};

static json_t *weights_to_json(const uint64_t *weights, unsigned count) {
    json_t *list = json_array();
    for (unsigned i = 0; i < count; i++)
        json_array_append_new(list, count_to_json(weights[i]));
    return list;
}

static json_t *timeline_to_json(const Timeline *timeline) {
    uint64_t untimed = timeline->coverage.weight;
    for (unsigned i = 0; i < timeline->buckets; i++)
        untimed -= timeline->weights[i];
    json_t *lanes = json_array(), *reply = coverage_to_json(&timeline->coverage);
    for (uint32_t i = 0; i < timeline->lanes.count; i++) {
        const Lane *lane = &timeline->lanes.at[i];
        json_array_append_new(lanes, json_pack("{si si ss so so}", "pid", lane->pid, "tid",
                                               lane->tid, "comm", lane->comm, "weight",
                                               count_to_json(lane->weight), "weights",
                                               weights_to_json(lane->weights, timeline->buckets)));
    }
    json_object_update_new(
        reply, json_pack("{sf sf so so si so}", "start", (double)timeline->start / 1e9, "step",
                         (double)timeline->step / 1e9, "untimed", count_to_json(untimed), "weights",
                         weights_to_json(timeline->weights, timeline->buckets), "thread_count",
                         timeline->thread_count, "lanes", lanes));
    return reply;
}

bool api_timeline(Request *request, GError **error) {
    bool is_series = false;
    if (!read_source(request, "", &is_series, error))
        return false;
    if (is_series)
        return api_series_timeline(request, error);
    unsigned buckets = DEFAULT_BUCKETS;
    if (!request_number(request, "buckets", 1, MAX_BUCKETS, &buckets, error))
        return false;
    unsigned lanes = MIN(DEFAULT_LANES, MAX_CELLS / buckets);
    if (!request_number(request, "lanes", 0, MAX_CELLS / buckets, &lanes, error))
        return false;
    g_autoptr(Selected) selected = select_for_query(request, error);
    g_autoptr(Timeline) timeline =
        selected ? timeline_build(selected->input, &selected->asked.query, buckets, lanes, error)
                 : NULL;
    if (!timeline)
        return false;
    g_autoptr(json_t) reply = timeline_to_json(timeline);
    g_autofree char *text =
        json_dumps(reply, JSON_COMPACT | JSON_REAL_PRECISION(15)); /* not a line a number */
    return reply_text(request, MHD_HTTP_OK, JSON_TYPE, g_string_append_c(g_string_new(text), '\n'));
}
