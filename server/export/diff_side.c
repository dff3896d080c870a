#include "server/export/diff_side.h"

#include "server/base/time_json.h"

enum {
    MOST_LABEL_VALUES = 5
};

static const RunFacts *facts_at(const ComparedSide *side, uint32_t index) {
    return &side->facts[side->runs->at[index].profile];
}

double run_seconds(const RunFacts *run, const Query *query) {
    const SampleFilter *filter = &query->samples;
    if (!filter->has_range)
        return run->duration;
    return MAX(0, MIN(run->duration, (double)filter->end / 1e9) - (double)filter->start / 1e9);
}

double side_duration(const ComparedSide *side) {
    double sum = 0;
    for (uint32_t i = 0; i < side->runs->count; i++) {
        if (!(facts_at(side, i)->duration > 0))
            return 0;
        sum += run_seconds(facts_at(side, i), side->query);
    }
    return sum / MAX(side->runs->count, 1);
}

json_t *side_ids(const ComparedSide *side) {
    json_t *ids = json_array();
    for (uint32_t i = 0; i < side->runs->count; i++)
        if (facts_at(side, i)->id)
            json_array_append_new(ids, json_string(facts_at(side, i)->id));
    return ids;
}

static void add_to_set(json_t *set, const char *value) {
    if (value)
        json_object_set_new(set, value, json_true());
}

json_t *side_label_values(const ComparedSide *side, const char *key) {
    json_t *set = json_object();
    for (uint32_t i = 0; i < side->runs->count; i++)
        add_to_set(set, run_label(facts_at(side, i), key));
    return set;
}

json_t *side_recorded_names(const ComparedSide *side) {
    json_t *set = json_object();
    for (uint32_t i = 0; i < side->runs->count; i++)
        add_to_set(set, json_string_value(json_object_get(facts_at(side, i)->recorded_names,
                                                          side->coverage->event)));
    return set;
}

void add_label_value(json_t *labels, const char *key, json_t *value) {
    if (!json_object_get(labels, key))
        json_object_set_new(labels, key, json_array());
    json_t *values = json_object_get(labels, key);
    for (size_t i = 0; i < json_array_size(values); i++)
        if (json_equal(json_array_get(values, i), value))
            return;
    if (json_array_size(values) < MOST_LABEL_VALUES)
        json_array_append(values, value);
}

json_t *side_to_json(const ComparedSide *side) {
    json_t *labels = json_object();
    int64_t from = INT64_MAX, to = INT64_MIN;
    for (uint32_t i = 0; i < side->runs->count; i++) {
        const RunFacts *run = facts_at(side, i);
        from = MIN(from, run->time);
        to = MAX(to, run->time);
        for (void *each = json_object_iter(run->labels); each;
             each = json_object_iter_next(run->labels, each))
            add_label_value(labels, json_object_iter_key(each), json_object_iter_value(each));
    }
    double duration = side_duration(side);
    return json_pack("{si so so so so}", "runs", side->runs->count, "duration",
                     duration > 0 ? json_real(duration) : json_null(), "from", time_to_json(from),
                     "to", time_to_json(to), "labels", labels);
}
