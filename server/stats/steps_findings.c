#include "server/stats/steps_findings.h"

#include <math.h>

#define UNDONE_WITHIN_ERRORS 2.5

typedef struct {
    unsigned runs;
    double value, size, total; /* means */
} Means;

static Means means_of(const Scan *scan, const float *values, const bool *is_spike, unsigned first,
                      unsigned end) {
    Means sums = {0};
    for (unsigned run = first; run < end; run++) {
        if (is_spike && is_spike[run])
            continue;
        sums.runs++;
        sums.value += values[run];
        sums.size += scan->sizes[run];
        sums.total += scan->matrix->self[TOTAL_COLUMN][run];
    }
    if (!sums.runs && is_spike)
        return means_of(scan, values, NULL, first, end);
    return (Means){sums.runs, sums.value / sums.runs, sums.size / sums.runs,
                   sums.total / sums.runs};
}

/* Narrows the runs around a step to those between a column's other steps, since a mean across one
 * of those would be of neither level. */
static Split between_steps_of(const Scan *scan, uint32_t column, bool is_inclusive,
                              const Step *step, Split split) {
    for (uint32_t i = 0; i < scan->steps.count; i++) {
        const Step *other = &scan->steps.at[i];
        if (other->column != column || other->is_inclusive != is_inclusive ||
            steps_may_coincide(other, step))
            continue;
        if (other->split.at + FEWEST_RUNS_AT_A_LEVEL <= split.at)
            split.first = MAX(split.first, other->split.at);
        if (other->split.at >= split.at + FEWEST_RUNS_AT_A_LEVEL)
            split.end = MIN(split.end, other->split.at);
    }
    return split;
}

Finding finding_at(const Scan *scan, const Step *step, uint32_t column, bool is_inclusive) {
    const RunMatrix *matrix = scan->matrix;
    const float *values = (is_inclusive ? matrix->inclusive : matrix->self)[column];
    g_autofree bool *is_spike = g_new0(bool, matrix->runs);
    scan_mark_spikes(scan, column, is_inclusive, is_spike);
    Split whole = between_steps_of(scan, column, is_inclusive, step, step->split);
    /* A step of the total, such as a new machine, disturbs only the raw means. */
    Split split = between_steps_of(scan, TOTAL_COLUMN, false, step, whole);
    Means before = means_of(scan, values, is_spike, split.first, split.at);
    Means after = means_of(scan, values, is_spike, split.at, split.end);
    Means all_before = means_of(scan, values, is_spike, whole.first, whole.at);
    Means all_after = means_of(scan, values, is_spike, whole.at, whole.end);
    double change =
        column == TOTAL_COLUMN
            ? after.value - before.value
            : before.size * (all_after.value / all_after.size - all_before.value / all_before.size);
    double size = step->column == TOTAL_COLUMN ? 1 : before.size;
    return (Finding){{column, before.value, after.value, change},
                     is_inclusive,
                     .split = split,
                     .runs_before = before.runs,
                     .runs_after = after.runs,
                     .earliest = MIN(step->earliest, split.at),
                     .latest = MAX(step->latest, split.at),
                     .fraction = change / before.total,
                     .standard_error = size * step->standard_error / before.total};
}

static int by_function_and_place(const void *left, const void *right) {
    const Finding *a = left, *b = right;
    return a->levels.column != b->levels.column ? ORDER(a->levels.column, b->levels.column)
                                                : ORDER(a->split.at, b->split.at);
}

static int by_size(const void *left, const void *right) {
    int order =
        ORDER(fabs(((const Finding *)right)->fraction), fabs(((const Finding *)left)->fraction));
    return order ? order : by_function_and_place(left, right);
}

static int by_change(const void *left, const void *right) {
    const Levels *a = left, *b = right;
    int order = ORDER(fabs(b->change), fabs(a->change));
    return order ? order : ORDER(a->column, b->column);
}

/* Follows the function's level, as a multiple of the one after the finding, through its later
 * findings. Ratios hold on a machine of any speed. */
static void follow(Finding *finding, const Finding *end) {
    double after = finding->levels.before + finding->levels.change, level = after;
    finding->remaining = 1;
    for (const Finding *later = finding + 1;
         later < end && later->levels.column == finding->levels.column; later++) {
        if (later->is_inclusive == finding->is_inclusive && level > 0 && later->levels.before > 0)
            level *= 1 + later->levels.change / later->levels.before;
        else
            level += later->levels.change;
        double left = (level - finding->levels.before) / finding->levels.change;
        double doubt =
            hypot(finding->standard_error, later->standard_error) / fabs(finding->fraction);
        finding->remaining = CLAMP(left, 0, finding->remaining);
        if (left <= CLAMP(UNDONE_WITHIN_ERRORS * doubt, 0.02, 0.5)) {
            finding->remaining = 0;
            finding->undone_at = later->split.at;
            return;
        }
    }
}

void findings_finish(Findings *findings) {
    vec_sort(findings, by_function_and_place);
    for (uint32_t i = 0; i < findings->count; i++) {
        follow(&findings->at[i], findings->at + findings->count);
        vec_sort(&findings->at[i].functions, by_change);
    }
    vec_sort(findings, by_size);
}

void findings_clear(Findings *findings) {
    for (uint32_t i = 0; i < findings->count; i++)
        vec_clear(&findings->at[i].functions);
    vec_clear(findings);
}
