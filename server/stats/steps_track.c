#include "server/stats/steps_track.h"

#include <math.h>

#define USUAL_RELATIVE_VARIANCE 1e-3
#define MOST_BORROWED_FREEDOM 20.0
#define SPIKE_DEVIATIONS 3.5

/* A squared difference of over 7 variances is a step's or a spike's. Normal ones below that have
 * this mean. */
#define OUTLYING_SQUARE 7.0
#define MEAN_OF_OTHER_SQUARES 0.936

Track track_new(unsigned runs, const double *sizes, const double *quanta) {
    return (Track){runs,
                   sizes,
                   quanta,
                   .value = g_new(double, runs),
                   .precision = g_new(double, runs),
                   .sum = g_new0(double, runs + 1),
                   .mass = g_new0(double, runs + 1),
                   .kept = g_new0(unsigned, runs + 1),
                   .scratch = g_new(double, runs)};
}

void track_clear(Track *track) {
    g_free(track->value);
    g_free(track->precision);
    g_free(track->sum);
    g_free(track->mass);
    g_free(track->kept);
    g_free(track->scratch);
}

static void add_up(Track *track) {
    for (unsigned run = 0; run < track->runs; run++) {
        track->sum[run + 1] = track->sum[run] + track->precision[run] * track->value[run];
        track->mass[run + 1] = track->mass[run] + track->precision[run];
        track->kept[run + 1] = track->kept[run] + (track->precision[run] > 0);
    }
}

/* The mean of the squares that are not outlying. It is sought from below, so that it holds with a
 * third of them outlying. */
static double typical_square(const double *squares, unsigned count) {
    double typical = 1;
    for (unsigned turn = 0, last = 0; count && turn < 40; turn++) {
        double sum = 0, limit = OUTLYING_SQUARE * typical;
        unsigned inside = 0;
        for (unsigned i = 0; i < count; i++) {
            sum += squares[i] <= limit ? squares[i] : 0;
            inside += squares[i] <= limit;
        }
        if (3 * inside < 2 * count && turn >= 30)
            break;
        typical =
            3 * inside < 2 * count ? MAX(3 * typical, 1e-6) : sum / inside / MEAN_OF_OTHER_SQUARES;
        if (3 * inside >= 2 * count && inside == last)
            break;
        last = inside;
    }
    return typical;
}

/* The variance that differences between runs `lag` apart imply, relative to the expected one. */
static double scale_at_lag(Track *track, unsigned lag) {
    unsigned count = 0;
    for (unsigned run = lag; run < track->runs; run++) {
        double a = track->value[run - lag], b = track->value[run];
        double of_a = track->precision[run - lag], of_b = track->precision[run];
        if (a + b > 0)
            track->scratch[count++] = (b - a) * (b - a) * of_a * of_b /
                                      ((of_a + of_b) * track_variance(track, (a + b) / 2));
    }
    return typical_square(track->scratch, count);
}

static Variance expected_variance(const Noise *noise, double mean, double quantum) {
    Variance expected = {quantum, USUAL_RELATIVE_VARIANCE, quantum * quantum / 100};
    if (!noise || mean <= 0)
        return expected;
    /* Below one sample a run, the fit is hidden by its floor. */
    double level = MAX(mean, quantum), counting = noise->linear + noise->counting * quantum;
    double fitted = level * (counting + noise->relative * level);
    double scale = noise_variance(noise, level, quantum) / fitted;
    return (Variance){scale * counting, scale * noise->relative, expected.floor,
                      MIN(noise_freedom(noise, mean), MOST_BORROWED_FREEDOM)};
}

void track_load(Track *track, const float *values, const Noise *noise) {
    double sum = 0, exposure = 0;
    for (unsigned run = 0; run < track->runs; run++) {
        track->value[run] = values[run] / track->sizes[run];
        track->scratch[run] = track->sizes[run] / track->quanta[run];
        sum += track->value[run] * track->scratch[run];
        exposure += track->scratch[run];
    }
    track->mean = sum / exposure;
    track->quantum = track->runs / exposure;
    track->expected = expected_variance(noise, track->mean, track->quantum);
    double counting = track->expected.counting, relative = track->expected.relative * track->mean;
    double part = counting / (counting + relative);
    for (unsigned run = 0; run < track->runs; run++) {
        double samples = track->scratch[run] * track->quantum; /* relative to the mean run's */
        track->precision[run] = samples / (part + (1 - part) * samples);
    }
    track->own_scale = scale_at_lag(track, 1);
    add_up(track);
}

/* Neighbouring differences share a run, and the largest are left out. */
static double freedom_of_differences(unsigned runs) {
    return runs / 2.0;
}

Spread track_spread(const Track *track) {
    return (Spread){track->mean, track->quantum,
                    track->own_scale * track_variance(track, track->mean),
                    freedom_of_differences(track->runs)};
}

double track_correlation(Track *track) {
    return track->own_scale > 0 ? scale_at_lag(track, 2) / track->own_scale - 1 : 0;
}

double track_scale_freedom(const Track *track, unsigned runs) {
    return track->expected.freedom + freedom_of_differences(runs);
}

double track_scale(const Track *track, unsigned runs) {
    double freedom = track_scale_freedom(track, runs);
    double own = freedom_of_differences(runs) * track->own_scale;
    return freedom > 0 ? (track->expected.freedom + own) / freedom : 1;
}

/* The window reaches as far as the longest spike on each side, and shrinks at the history's ends,
 * where a level of fewer runs counts. */
static double median_around(const Track *track, unsigned run) {
    unsigned least = FEWEST_RUNS_AT_A_LEVEL - 1;
    unsigned middle = CLAMP(run, least, track->runs - 1 - least);
    unsigned reach = MIN(LONGEST_SPIKE, MIN(middle, track->runs - 1 - middle));
    double sorted[2 * LONGEST_SPIKE + 1] = {0};
    for (unsigned count = 0; count <= 2 * reach; count++) {
        double value = track->value[middle - reach + count];
        unsigned at = count;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    return sorted[reach];
}

static bool is_far(const Track *track, unsigned run, double level, double scale) {
    double value = track->value[run], distance = fabs(value - level) - track->quantum;
    return distance > 0 && distance * distance * track->precision[run] >
                               SPIKE_DEVIATIONS * SPIKE_DEVIATIONS * scale *
                                   track_variance(track, (value + level) / 2);
}

void track_drop_spikes(Track *track) {
    double scale = track_scale(track, track->runs), median = median_around(track, 0);
    for (unsigned run = 0; run < track->runs; run++) {
        /* Medians are slow, and a run that is near a recent one needs none of its own. */
        if (run % LONGEST_SPIKE && !is_far(track, run, median, scale / 4))
            continue;
        median = median_around(track, run);
        if (is_far(track, run, median, scale))
            track->precision[run] = 0;
    }
    add_up(track);
}

void track_drop(Track *track, unsigned first, unsigned end) {
    for (unsigned run = first; run < end; run++)
        track->precision[run] = 0;
    add_up(track);
}
