/* One function's values over time, net of the size factors, with their noise and their spikes. */
#pragma once

#include "server/stats/noise.h"

enum {
    FEWEST_RUNS_AT_A_LEVEL = 3,
    LONGEST_SPIKE = 5,
};

/* The variance of a run of ordinary precision is counting * mean + relative * mean^2. */
typedef struct {
    double counting, relative;
    double floor;   /* what rounding to whole samples adds */
    double freedom; /* how many runs' worth of evidence this is for the function; may be 0 */
} Variance;

/* Its arrays are by run, and are reused from one function to the next. */
typedef struct {
    unsigned runs;
    const double *sizes, *quanta; /* borrowed */
    double *value;
    double *precision;  /* about 1, and less in a run with fewer samples; 0 in a spike */
    double *sum, *mass; /* of precision * value and of precision, over the earlier runs */
    unsigned *kept;     /* how many of the earlier runs are no spikes */
    double *scratch;

    double mean, quantum; /* over all runs, net of the sizes */
    Variance expected;
    double own_scale; /* of `expected`, judging by the differences between neighbouring runs */
} Track;

/* The runs from `first` to before `at` are one side, and those from there to before `end` the
 * other. */
typedef struct {
    unsigned first, at, end;
} Split;

Track track_new(unsigned runs, const double *sizes, const double *quanta);
void track_clear(Track *track);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Track, track_clear)

/* Without `noise`, all that is known of the variance comes from the values themselves. */
void track_load(Track *track, const float *values, const Noise *noise);

/* What the loaded values add to a fit of the noise. */
Spread track_spread(const Track *track);

/* Their correlation from one run to the next, which steps and spikes hardly affect. */
double track_correlation(Track *track);

/* Leaves out the runs that lie far from the median of those around them. */
void track_drop_spikes(Track *track);

/* Here and below, `end` is excluded. */
void track_drop(Track *track, unsigned first, unsigned end);

static inline double track_level(const Track *track, unsigned first, unsigned end) {
    return MAX(track->sum[end] - track->sum[first], 0) / (track->mass[end] - track->mass[first]);
}

/* What is expected of one run at that level, before any scale. It is above 0. */
static inline double track_variance(const Track *track, double level) {
    const Variance *expected = &track->expected;
    return MAX(level * (expected->counting + expected->relative * level), expected->floor);
}

/* The scale of that variance, from other functions and from this many runs of its own. */
double track_scale(const Track *track, unsigned runs);

/* The degrees of freedom behind `track_scale`. */
double track_scale_freedom(const Track *track, unsigned runs);
