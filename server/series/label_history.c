#include "server/series/label_history.h"

#include "server/export/changes_labels.h"
#include "storage/series/label_set.h"

/* A new value is taking over while its part of an interval lies between these. */
#define BEGUN 0.25
#define FINISHED 0.75

/* A label with more values, as a pod's name has, is passed over. */
enum {
    MOST_VERSIONS = 5000,
    MOST_OTHER_VALUES = 50,
    MOST_OTHER_KEYS = 8,
};

/* The selection is divided by one label, so that each value is a group. */
typedef struct {
    const SeriesSelection *selection;
    Intervals intervals;
} Values;

static uint32_t cell_of(const Values *self, uint32_t group, unsigned run) {
    return group * (self->intervals.edges->count - 1) + self->intervals.buckets[run];
}

static const CellTotals *totals_of(const Values *self, uint32_t group, unsigned run) {
    return series_plan_totals(self->selection->plan, cell_of(self, group, run));
}

static double part_of(const Values *self, uint32_t group, unsigned run) {
    uint64_t all = 0;
    for (uint32_t each = 0; each < self->selection->exemplars.count; each++)
        all += totals_of(self, each, run)->length;
    return (double)totals_of(self, group, run)->length / (double)MAX(all, 1);
}

/* In a tie, the value of the run before stays. */
static uint32_t largest_in(const Values *self, unsigned run, uint32_t largest) {
    for (uint32_t group = 0; group < self->selection->exemplars.count; group++)
        if (totals_of(self, group, run)->length > totals_of(self, largest, run)->length)
            largest = group;
    return largest;
}

/* When its first slice started, unless it ran beside the old value long before, as a canary does.
 */
static int64_t time_of(const Values *self, uint32_t group, Transition transition) {
    const SeriesSelection *selection = self->selection;
    unsigned run = transition.earliest;
    while (run && transition.earliest - run <= LONGEST_SPIKE &&
           totals_of(self, group, run - 1)->length)
        run--;
    if (!run || totals_of(self, group, run - 1)->length)
        run = transition.earliest;
    int64_t first = INT64_MAX; /* a roll-up's start is only that of its step */
    for (uint32_t i = 0; i < selection->chosen.count; i++)
        if (selection->groups.at[i] == group)
            first = MIN(first, selection->chosen.at[i].first);
    return MAX(totals_of(self, group, run)->start, first);
}

static Rollout rollout_at(const Values *self, const char *key, uint32_t group, unsigned at) {
    Transition transition = {at, at, at};
    while (transition.earliest > 1 && at - transition.earliest < LONGEST_SPIKE &&
           part_of(self, group, transition.earliest - 1) > BEGUN)
        transition.earliest--;
    while (transition.latest + 1 < self->intervals.count &&
           transition.latest - at < LONGEST_SPIKE &&
           part_of(self, group, transition.latest) < FINISHED)
        transition.latest++;
    return (Rollout){transition, g_strdup(key), time_of(self, group, transition)};
}

static void add_values(const Values *self, const char *key, bool names_code, Rollouts *rollouts) {
    for (uint32_t run = 0, last = 0; run < self->intervals.count; run++) {
        uint32_t group = largest_in(self, run, last);
        g_autofree char *value =
            series_selection_label(self->selection, cell_of(self, group, run), key);
        if (*value && (names_code || part_of(self, group, run) > 0.5))
            json_object_set_new(self->intervals.runs[run].labels, key, json_string(value));
        if (names_code && run && group != last)
            vec_push(rollouts, rollout_at(self, key, group, run));
        last = group;
    }
}

/* From each key to the set of its values, in which "" stands for the series that lack it. */
static json_t *values_by_key(const SeriesSelection *selection) {
    json_t *keys = json_object();
    for (uint32_t i = 0; i < selection->chosen.count; i++) {
        const char *rest = selection->chosen.at[i].labels;
        for (LabelText label; label_set_next(&rest, &label);)
            if (!json_object_getn(keys, label.key, label.key_size))
                json_object_setn_new(keys, label.key, label.key_size, json_object());
    }
    for (void *each = json_object_iter(keys); each; each = json_object_iter_next(keys, each)) {
        json_t *values = json_object_iter_value(each);
        for (uint32_t i = 0;
             i < selection->chosen.count && json_object_size(values) <= MOST_VERSIONS; i++) {
            g_autofree char *value =
                label_set_value(selection->chosen.at[i].labels, json_object_iter_key(each));
            json_object_set_new(values, value, json_true());
        }
    }
    return keys;
}

static int by_place(const void *left, const void *right) {
    const Rollout *a = left, *b = right;
    return a->transition.earliest != b->transition.earliest
               ? ORDER(a->transition.earliest, b->transition.earliest)
               : ORDER(a->time, b->time);
}

void rollouts_clear(Rollouts *rollouts) {
    for (uint32_t i = 0; i < rollouts->count; i++)
        g_free(rollouts->at[i].key);
    vec_clear(rollouts);
}

bool read_label_history(SeriesSelection *selection, Intervals intervals, Rollouts *rollouts,
                        GError **error) {
    g_autoptr(json_t) keys = values_by_key(selection);
    SeriesFacts facts = selection->facts;
    unsigned others = 0;
    for (void *each = json_object_iter(keys); each; each = json_object_iter_next(keys, each)) {
        const char *key = json_object_iter_key(each);
        json_t *values = json_object_iter_value(each);
        bool names_code = label_names_code(key, json_object_iter_key(json_object_iter(values)));
        size_t count = json_object_size(values);
        if (count < 2 || count > (names_code ? MOST_VERSIONS : MOST_OTHER_VALUES) ||
            (!names_code && ++others > MOST_OTHER_KEYS))
            continue;
        SeriesDivision division = {(char *[]){(char *)key, NULL}, intervals.edges->at,
                                   intervals.edges->count - 1, .unit = facts.unit};
        bool is_divided = series_selection_divide(selection, facts.event, division, error);
        if (is_divided)
            add_values(&(Values){selection, intervals}, key, names_code, rollouts);
        selection->division = (SeriesDivision){0};
        if (!is_divided)
            return false;
    }
    vec_sort(rollouts, by_place);
    return true;
}
