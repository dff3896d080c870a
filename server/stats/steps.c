#include "server/stats/steps.h"

#include <math.h>

#include "server/stats/steps_sizes.h"

/* The chance of a false step in a steady history is spent thus. Half of each kind of weight's part
 * is shared equally, and half by weight. */
#define LEVEL_OF_TOTAL 0.005
#define LEVEL_OF_SELF 0.025
#define LEVEL_OF_INCLUSIVE 0.01

#define LEAST_RELATIVE_DRIFT 0.1
#define LEAST_GAIN_OF_DRIFT 100.0

static const float *values_of(const RunMatrix *matrix, uint32_t column, bool is_inclusive) {
    return (is_inclusive ? matrix->inclusive : matrix->self)[column];
}

static double *ones(unsigned count) {
    double *values = g_new(double, count);
    for (unsigned i = 0; i < count; i++)
        values[i] = 1;
    return values;
}

/* The total has the machine's noise, which drifts more than a function's own does. */
static void scan_total(Scan *scan, Doubt doubt) {
    const RunMatrix *matrix = scan->matrix;
    g_autofree double *sizes = ones(matrix->runs);
    g_auto(Track) track = track_new(matrix->runs, sizes, matrix->quanta);
    track_load(&track, matrix->self[TOTAL_COLUMN], NULL);
    track_find_steps(&track, (Doubt){LEVEL_OF_TOTAL, doubt.correlation, 1, INFINITY}, &scan->steps);
}

/* Its raw values must have moved too, or it may only have been left behind by the others. */
static bool has_drifted(const Track *track) {
    unsigned third = track->runs / 3, last = track->runs - third;
    if (!track->kept[third] || track->kept[last] == track->kept[track->runs])
        return false;
    double before = track_level(track, 0, third), after = track_level(track, last, track->runs);
    double variance = track_scale(track, track->runs) * track_variance(track, MAX(before, after));
    double raw_before = 0, raw_after = 0;
    for (unsigned run = 0; run < third; run++) {
        raw_before += track->value[run] * track->sizes[run];
        raw_after += track->value[last + run] * track->sizes[last + run];
    }
    return fabs(raw_after - raw_before) > LEAST_RELATIVE_DRIFT / 2 * raw_before &&
           fabs(after - before) > LEAST_RELATIVE_DRIFT * before &&
           pow(after - before, 2) * third / 2 > LEAST_GAIN_OF_DRIFT * variance;
}

/* A function that calls nothing has no inclusive weight of its own to scan. */
static Spread spread_of(Track *track, const RunMatrix *matrix, uint32_t column, bool is_inclusive) {
    const float *values = values_of(matrix, column, is_inclusive);
    if (is_inclusive && !memcmp((const void *)values, (const void *)matrix->self[column],
                                matrix->runs * sizeof *values))
        return (Spread){0};
    track_load(track, values, NULL);
    return track_spread(track);
}

static int by_mean(const void *left, const void *right, void *context) {
    const Spread *spreads = context;
    return ORDER(spreads[*(const uint32_t *)right].mean, spreads[*(const uint32_t *)left].mean);
}

static bool scan_functions(Scan *scan, bool is_inclusive, Doubt doubt, Deadline *deadline,
                           GError **error) {
    const RunMatrix *matrix = scan->matrix;
    g_auto(Track) track = track_new(matrix->runs, scan->sizes, matrix->quanta);
    g_autofree Spread *spreads = g_new0(Spread, matrix->columns);
    double weight = 0, count = 0;
    for (uint32_t column = TOTAL_COLUMN + 1; column < matrix->columns; column++) {
        spreads[column] = spread_of(&track, matrix, column, is_inclusive);
        weight += spreads[column].mean;
        count += spreads[column].mean > 0;
    }
    if (count == 0)
        return true;
    scan->noises[is_inclusive] = noise_fit(spreads, matrix->columns, track.quantum);
    for (uint32_t column = TOTAL_COLUMN + 1; column < matrix->columns; column++) {
        if (spreads[column].mean <= 0)
            continue;
        if (!deadline_check(deadline, error))
            return false;
        double part = (1 / count + spreads[column].mean / weight) / 2;
        doubt.level = part * (is_inclusive ? LEVEL_OF_INCLUSIVE : LEVEL_OF_SELF);
        uint32_t first = scan->steps.count;
        track_load(&track, values_of(matrix, column, is_inclusive), &scan->noises[is_inclusive]);
        track_find_steps(&track, doubt, &scan->steps);
        for (uint32_t i = first; i < scan->steps.count; i++) {
            scan->steps.at[i].column = column;
            scan->steps.at[i].is_inclusive = is_inclusive;
        }
        if (!is_inclusive && first == scan->steps.count && has_drifted(&track))
            vec_push(&scan->drifted, column);
    }
    if (!is_inclusive && scan->drifted.count)
        qsort_r(scan->drifted.at, scan->drifted.count, sizeof *scan->drifted.at, by_mean, spreads);
    return true;
}

bool scan_for_steps(const RunMatrix *matrix, Deadline *deadline, Scan *scan, GError **error) {
    scan->matrix = matrix;
    if (matrix->runs < FEWEST_RUNS_SCANNED)
        return true;
    SizeFactors factors = size_factors_over_time(matrix);
    scan->sizes = factors.sizes;
    scan_total(scan, factors.doubt);
    return scan_functions(scan, false, factors.doubt, deadline, error) &&
           scan_functions(scan, true, factors.doubt, deadline, error);
}

void scan_clear(Scan *scan) {
    g_free(scan->sizes);
    noise_clear(&scan->noises[false]);
    noise_clear(&scan->noises[true]);
    vec_clear(&scan->steps);
    vec_clear(&scan->drifted);
}

void scan_mark_spikes(const Scan *scan, uint32_t column, bool is_inclusive, bool *is_spike) {
    const RunMatrix *matrix = scan->matrix;
    const Noise *noise = &scan->noises[is_inclusive];
    bool is_total = column == TOTAL_COLUMN;
    g_autofree double *unscaled = is_total ? ones(matrix->runs) : NULL;
    g_auto(Track) track =
        track_new(matrix->runs, is_total ? unscaled : scan->sizes, matrix->quanta);
    track_load(&track, values_of(matrix, column, is_inclusive),
               is_total || !noise->bands.count ? NULL : noise);
    track_drop_spikes(&track);
    for (unsigned run = 0; run < matrix->runs; run++)
        is_spike[run] |= track.precision[run] <= 0;
}
