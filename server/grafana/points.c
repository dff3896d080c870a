/* SelectSeries. Grafana divides a flow's points by the step, so each covers a whole step, even at
 * the ends of the range. Steps start at multiples of their length, so a refresh moves no point. */
#include <math.h>

#include "decoder/base/error.h"
#include "decoder/base/protobuf.h"
#include "server/grafana/answers.h"
#include "server/grafana/grouping.h"

enum {
    MAX_STEPS = 100000,
};

/* Slices that start this long before the range may reach into it. */
#define LOOKBACK MINUTE_MS

static double value_of(Point point, const QuerierRequest *request) {
    return request->wants_average && point.divisor > 0 ? point.sum / point.divisor : point.sum;
}

/* Grouping of equal weight stay in the order of their labels. */
static int by_total(const void *left, const void *right) {
    const GroupLine *a = *(GroupLine *const *)left, *b = *(GroupLine *const *)right;
    return a->total != b->total ? ORDER(b->total, a->total) : ORDER(a, b);
}

/* Those with a point from `first` on, heaviest first. */
static GPtrArray *rank_lines(const Grouping *lines, const QuerierRequest *request, uint32_t first,
                             uint32_t buckets) {
    GPtrArray *ranked = g_ptr_array_new();
    for (uint32_t i = 0; i < lines->count; i++) {
        GroupLine *line = &lines->at[i];
        bool has_point = false;
        for (uint32_t bucket = first; bucket < buckets; bucket++) {
            line->total += value_of(line->points[bucket], request);
            has_point |= line->points[bucket].exists;
        }
        if (has_point)
            g_ptr_array_add(ranked, line);
    }
    g_ptr_array_sort(ranked, by_total);
    if (request->limit > 0 && request->limit < ranked->len)
        g_ptr_array_set_size(ranked, (int)request->limit);
    return ranked;
}

bool answer_select_series(QuerierCall call, GString *out, GError **error) {
    QuerierRequest whole = *call.request;
    if (whole.step < 1 || whole.step > 1e9)
        return fail(error, ERROR_BAD_PARAMETER, "step: must be from 1 to 10^9 seconds");
    int64_t step = llround(whole.step * SECOND_MS), start = round_down(whole.from, step);
    whole.from = round_down(MAX(start - (step < HOUR_MS ? LOOKBACK : 0), 0), step);
    whole.to = round_down(MAX(whole.to - 1, start), step) + step;
    if ((whole.to - start) / step > MAX_STEPS)
        return fail(error, ERROR_BAD_PARAMETER, "step: the range has more than %d steps",
                    MAX_STEPS);
    uint32_t first = (uint32_t)((start - whole.from) / step);
    GroupingOptions options = {whole.keys, .step = step,
                               .buckets = (uint32_t)((whole.to - whole.from) / step),
                               .for_average = whole.wants_average};
    g_autoptr(Scope) scope = scope_new(&whole, call.snapshot, call.namer, call.deadline, error);
    g_auto(Grouping) lines = {0};
    if (!scope || !grouping_build(&lines, scope, options, error))
        return false;

    g_autoptr(GPtrArray) ranked = rank_lines(&lines, &whole, first, options.buckets);
    g_autoptr(GString) series = g_string_new(NULL);
    g_autoptr(GString) point = g_string_new(NULL);
    for (unsigned i = 0; i < ranked->len; i++) {
        const GroupLine *line = ranked->pdata[i];
        line_put_labels(series, line, whole.keys);
        for (uint32_t bucket = first; bucket < options.buckets; bucket++) {
            if (!line->points[bucket].exists)
                continue;
            wire_put_double(point, 1, value_of(line->points[bucket], &whole));
            wire_put_number(point, 2, (uint64_t)(whole.from + bucket * step));
            wire_put_message(series, 2, point);
        }
        wire_put_message(out, 1, series);
    }
    return true;
}
