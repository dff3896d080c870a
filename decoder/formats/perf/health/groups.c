#include "decoder/formats/perf/health/groups.h"

#include <inttypes.h>

#include "decoder/model/health/health.h"

#define ENOUGH_AGREEMENT 0.9

typedef struct {
    const Attrs *attrs;
    const Counters *counters;
    Profile *profile;
    uint32_t *leader_of; /* by attribute, plus one */
} Grouping;

static const char *event_name(const Grouping *self, uint32_t attr) {
    uint32_t event = self->attrs->list.at[attr].event;
    return event == NO_INDEX ? "dummy"
                             : profile_text(self->profile, self->profile->events.at[event].name);
}

/* The group feature lists groups that are not leader-sampled. The counter reads identify groups
 * when the features are missing. */
static void find_leaders(Grouping *self, Cursor list) {
    uint32_t count = self->attrs->list.count;
    for (uint32_t i = 0; i < self->counters->leader_of.count; i++)
        self->leader_of[i] = self->counters->leader_of.at[i];
    uint32_t listed = cursor_u32(&list);
    for (uint32_t left = MIN(listed, count); left; left--) {
        feature_string(&list);
        uint32_t leader = cursor_u32(&list), members = cursor_u32(&list);
        for (uint32_t i = leader; i < count && i - leader < members; i++)
            self->leader_of[i] = leader + 1;
    }
}

static json_t *describe_skew(const Grouping *self, const Skew *skew) {
    const char *first = event_name(self, skew->first), *second = event_name(self, skew->second);
    uint64_t median = skew_median(skew);
    double reads = (double)skew->reads;
    if ((double)skew->close < ENOUGH_AGREEMENT * reads)
        profile_warn(self->profile, "group-skew",
                     "sample less often (a larger -c or a smaller -F), so that the moment between "
                     "two counters' reads matters less",
                     "%s and %s count the same thing, yet %s of their %" PRIu64
                     " reads differ by more "
                     "than 1%% (median difference %" PRIu64 ", largest %" PRIu64
                     "); ratios within the group are as uncertain",
                     first, second, percent_of(skew->reads - skew->close, skew->reads).text,
                     skew->reads, median, skew->largest_difference);
    return json_pack("{s[ss] so sf sf so so}", "events", first, second, "reads",
                     count_to_json(skew->reads), "identical", (double)skew->identical / reads,
                     "within_one_percent", (double)skew->close / reads, "median_difference",
                     count_to_json(median), "largest_difference",
                     count_to_json(skew->largest_difference));
}

static json_t *describe_group(const Grouping *self, uint32_t leader) {
    g_autoptr(json_t) members = json_array();
    bool leader_sampled = false;
    for (uint32_t i = 0; i < self->attrs->list.count; i++) {
        if (self->leader_of[i] != leader + 1)
            continue;
        json_array_append_new(members, json_string(event_name(self, i)));
        leader_sampled |= attr_reads_counters(&self->attrs->list.at[i]);
    }
    if (json_array_size(members) < 2)
        return NULL;
    json_t *skews = json_array();
    for (uint32_t i = 0; i < self->counters->skews.count; i++)
        if (self->leader_of[self->counters->skews.at[i].second] == leader + 1)
            json_array_append_new(skews, describe_skew(self, &self->counters->skews.at[i]));
    return json_pack("{ss sO sb so}", "leader", event_name(self, leader), "members", members,
                     "leader_sampled", leader_sampled, "skew", skews);
}

void describe_groups(const Features *features, const Attrs *attrs, const Counters *counters,
                     Profile *profile) {
    g_autofree uint32_t *leader_of = g_new0(uint32_t, attrs->list.count);
    Grouping self = {attrs, counters, profile, leader_of};
    find_leaders(&self, features_body(features, FEATURE_GROUP_DESC));
    json_t *groups = json_array();
    for (uint32_t i = 0; i < attrs->list.count; i++) {
        json_t *group = leader_of[i] == i + 1 ? describe_group(&self, i) : NULL;
        if (group)
            json_array_append_new(groups, group);
    }
    json_object_set_new(profile->details, "groups", groups);
}
