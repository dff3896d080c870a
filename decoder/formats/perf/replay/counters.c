#include "decoder/formats/perf/replay/counters.h"

enum {
    DIFFERENCE_BITS = 16,
    MAX_COMPARED = 64
};

typedef struct Difference {
    uint64_t size, count;
} Difference;

void counters_clear(Counters *counters) {
    for (uint32_t i = 0; i < counters->skews.count; i++) {
        index_map_clear(&counters->skews.at[i].differences.index);
        vec_clear(&counters->skews.at[i].differences.list);
    }
    index_map_clear(&counters->by_id);
    vec_clear(&counters->last_values);
    vec_clear(&counters->deltas);
    vec_clear(&counters->leader_of);
    vec_clear(&counters->skew_of);
    vec_clear(&counters->skews);
}

/* Each CPU has its own counter with its own id. Inherited counters are also separate for each
 * thread. */
static uint64_t delta_of(Counters *counters, uint64_t id, int32_t tid, uint64_t value) {
    uint32_t index =
        index_map_intern(&counters->by_id, id, (uint32_t)tid, counters->last_values.count);
    vec_extend(&counters->last_values, index + 1);
    uint64_t last = counters->last_values.at[index];
    counters->last_values.at[index] = value;
    return value >= last ? value - last : value; /* a reused thread id starts again from 0 */
}

static void compare(Skew *skew, uint64_t a, uint64_t b) {
    uint64_t difference = MAX(a, b) - MIN(a, b);
    skew->reads++;
    skew->identical += difference == 0;
    skew->close += difference <= MAX(a, b) / 100;
    skew->largest_difference = MAX(skew->largest_difference, difference);

    /* Keeping only the leading bits bounds the histogram. */
    int dropped = MAX(0, 64 - __builtin_clzll(difference | 1) - DIFFERENCE_BITS);
    uint64_t rounded = difference >> dropped << dropped;
    uint32_t index =
        index_map_intern(&skew->differences.index, rounded, 0, skew->differences.list.count);
    if (index == skew->differences.list.count)
        vec_push(&skew->differences.list, (Difference){.size = rounded});
    skew->differences.list.at[index].count++;
}

static bool count_the_same(const Attr *a, const Attr *b) {
    return a != b && a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
           a->config2 == b->config2 && a->exclude_user == b->exclude_user &&
           a->exclude_kernel == b->exclude_kernel;
}

static void compare_with_duplicate(Counters *counters, const Attrs *attrs,
                                   const CounterDelta *delta) {
    for (const CounterDelta *earlier = counters->deltas.at; earlier < delta; earlier++) {
        if (!count_the_same(&attrs->list.at[earlier->attr], &attrs->list.at[delta->attr]))
            continue;
        uint32_t *skew = &counters->skew_of.at[delta->attr];
        if (!*skew)
            *skew = 1 + vec_push(&counters->skews,
                                 (Skew){.first = earlier->attr, .second = delta->attr});
        compare(&counters->skews.at[*skew - 1], earlier->value, delta->value);
        return;
    }
}

void counters_read(Counters *counters, const Attrs *attrs, const Attr *fired,
                   const PerfSample *sample) {
    int32_t tid = fired->inherit ? sample->tid : 0;
    bool grouped = fired->read_format & READ_GROUP;
    counters->deltas.count = 0;
    for (Cursor in = sample->counters; cursor_left(&in);) {
        Cursor entry = cursor_take(&in, grouped ? counter_size(fired) : cursor_left(&in));
        uint64_t value = cursor_u64(&entry);
        cursor_skip(&entry, grouped ? 0 : counter_times_size(fired));
        uint64_t id = cursor_u64(&entry);
        uint32_t attr = attrs_by_id(attrs, id);
        if (attr != NO_INDEX)
            vec_push(&counters->deltas, (CounterDelta){attr, delta_of(counters, id, tid, value)});
    }
    vec_extend(&counters->leader_of, attrs->list.count);
    vec_extend(&counters->skew_of, attrs->list.count);
    for (uint32_t i = 0; i < counters->deltas.count; i++) {
        counters->leader_of.at[counters->deltas.at[i].attr] = 1 + counters->deltas.at[0].attr;
        if (i < MAX_COMPARED)
            compare_with_duplicate(counters, attrs, &counters->deltas.at[i]);
    }
}

static int by_size(const void *left, const void *right) {
    return ORDER(((const Difference *)left)->size, ((const Difference *)right)->size);
}

uint64_t skew_median(const Skew *skew) {
    uint32_t count = skew->differences.list.count;
    g_autofree Difference *sorted = g_memdup2(skew->differences.list.at, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_size);
    uint32_t index = 0;
    for (uint64_t seen = sorted[0].count; 2 * seen < skew->reads; seen += sorted[index].count)
        index++;
    return sorted[index].size;
}
