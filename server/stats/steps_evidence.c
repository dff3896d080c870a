#include "server/stats/steps_evidence.h"

#include <math.h>

#include "server/stats/student.h"

#define SMALLEST_RELATIVE_STEP 0.01
#define MOST_CORRELATION 0.6
#define DRIFT_PENALTY 3.0    /* in twice the log-likelihood */
#define LEAD_OVER_DRIFT 0.55 /* the part of the critical gain that a step must have over drift */

enum {
    MOST_RUNS_LENT = 40 /* so that the noise of the runs at hand counts most */
};

static double deviance_term(double sum, double expected) {
    return sum > 0 ? sum * log(sum / expected) : 0;
}

/* The square of the difference in standard errors. */
static double split_score(const Track *track, Split split) {
    double before = track->mass[split.at] - track->mass[split.first];
    double after = track->mass[split.end] - track->mass[split.at];
    double level = track_level(track, split.first, split.end);
    double excess = track->sum[split.end] - track->sum[split.at] - after * level;
    return excess * excess * (before + after) / (before * after * track_variance(track, level));
}

/* Poisson's deviance, which unlike the score holds for functions with hardly any samples. The two
 * are alike where they are small. */
double split_gain(const Track *track, Split split) {
    if (track->kept[split.at] - track->kept[split.first] < FEWEST_RUNS_AT_A_LEVEL ||
        track->kept[split.end] - track->kept[split.at] < FEWEST_RUNS_AT_A_LEVEL)
        return 0;
    double score = split_score(track, split);
    if (score <= 4 * track->own_scale)
        return score;
    const double *sum = track->sum, *mass = track->mass;
    double level = track_level(track, split.first, split.end);
    double deviance =
        deviance_term(sum[split.at] - sum[split.first], level * (mass[split.at] - mass[split.first])) +
        deviance_term(sum[split.end] - sum[split.at], level * (mass[split.end] - mass[split.at]));
    return MAX(2 * deviance * level / track_variance(track, level), 0);
}

/* A fit of a level that takes a random walk, with and without a step. */
typedef struct {
    double log_determinant;
    double squares, step_squares; /* of the standardised errors */
    double information;           /* the inverse of the step's variance */
    double correlation;           /* of neighbouring errors, with the step */
} Fit;

/* A Kalman filter, run on the values and on a step of 1 alike. `drift` is the part of the
 * difference between neighbouring runs that lasts. */
static Fit fit_walk(const Track *track, Split split, double drift) {
    double unit = sqrt(track_variance(track, track_level(track, split.first, split.end)));
    double level = 0, step_level = 0, variance = -1, last = 0, last_of_step = 0;
    double product = 0, lagged = 0, lagged_product = 0, lagged_step = 0, determinant = 1;
    Fit fit = {0};
    for (unsigned run = split.first; run < split.end; run++) {
        if (track->precision[run] <= 0)
            continue;
        double noise = (1 - drift) / track->precision[run], value = track->value[run] / unit;
        if (variance < 0) {
            level = value;
            variance = noise;
            continue;
        }
        variance += 2 * drift;
        double spread = variance + noise, gain = variance / spread, root = sqrt(spread);
        double error = (value - level) / root, of_step = ((run >= split.at) - step_level) / root;
        level += gain * error * root;
        step_level += gain * of_step * root;
        variance = gain * noise;
        determinant *= spread;
        if (determinant > 1e100 || determinant < 1e-100) {
            fit.log_determinant += log(determinant);
            determinant = 1;
        }
        fit.squares += error * error;
        fit.information += of_step * of_step;
        product += error * of_step;
        lagged += error * last;
        lagged_product += error * last_of_step + of_step * last;
        lagged_step += of_step * last_of_step;
        last = error;
        last_of_step = of_step;
    }
    double step = product / fit.information;
    fit.log_determinant += log(determinant);
    fit.step_squares = MAX(fit.squares - step * product, 0);
    fit.correlation = (lagged - step * lagged_product + step * step * lagged_step) /
                      MAX(fit.step_squares, 1e-9 * fit.squares + 1e-300);
    return fit;
}

static double log_choose(unsigned n, unsigned k) {
    int sign = 0;
    return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

/* A function that often jumps between two levels will sometimes stay at one for a while. This is
 * the chance that its runs, spikes included, fall so much on their own sides of the middle. */
static double chance_of_spikes(const Track *track, Split split, double before, double after) {
    unsigned like_after[2] = {0}, crossing_spikes = 0;
    for (unsigned run = split.first; run < split.end; run++) {
        bool is_after = run >= split.at;
        bool is_like_after = fabs(track->value[run] - after) < fabs(track->value[run] - before);
        like_after[is_after] += is_like_after;
        crossing_spikes += track->precision[run] <= 0 && is_like_after != is_after;
    }
    if (crossing_spikes < 2)
        return 0;
    return exp(log_choose(split.at - split.first, like_after[0]) +
               log_choose(split.end - split.at, like_after[1]) -
               log_choose(split.end - split.first, like_after[0] + like_after[1]));
}

/* A short level at either end of the history is a spike if the outermost run is not at it. */
static bool is_spike_at_an_end(const Track *track, Split split, double before, double after) {
    double oldest = track->value[0], newest = track->value[track->runs - 1];
    return (split.at <= LONGEST_SPIKE && fabs(oldest - after) < fabs(oldest - before)) ||
           (track->runs - split.at <= LONGEST_SPIKE + 2 &&
            fabs(newest - before) < fabs(newest - after));
}

Evidence split_evidence(const Track *track, Split split, Doubt doubt) {
    static const double drifts[] = {0, 0.0003, 0.003, 0.015, 0.05, 0.15, 0.4, 0.9};
    double gain = split_gain(track, split);
    if (gain <= 0)
        return (Evidence){0};
    unsigned lent = MIN(track->runs - (split.end - split.first), MOST_RUNS_LENT);
    unsigned runs = track->kept[split.end] - track->kept[split.first];
    double variance = track_variance(track, track_level(track, split.first, split.end));
    double freedom = track_scale_freedom(track, lent) + runs - 2;
    double prior = track_scale_freedom(track, lent) * track_scale(track, lent) +
                   freedom * track->expected.floor / variance;

    Fit best = {0};
    double without_step = INFINITY, with_step = INFINITY, least_cost = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(drifts); i++) {
        Fit fit = fit_walk(track, split, drifts[i]);
        double fixed = fit.log_determinant + (i ? DRIFT_PENALTY : 0);
        double cost = fixed + freedom * log(fit.step_squares + prior);
        without_step = MIN(without_step, fixed + freedom * log(fit.squares + prior));
        if (cost + log(fit.information) < least_cost) {
            least_cost = cost + log(fit.information);
            with_step = cost;
            best = fit;
        }
    }
    double own_correlation = (best.correlation + 2.0 / runs) * runs / (runs + 10);
    double correlation = CLAMP(MAX(own_correlation, doubt.correlation), 0, MOST_CORRELATION);
    double scale = (best.step_squares + prior) / freedom * (1 + correlation) / (1 - correlation);
    double skew = MIN(gain / split_score(track, split), 1);
    unsigned places = track->runs - 2 * FEWEST_RUNS_AT_A_LEVEL + 1;
    double critical = pow(student_critical(doubt.level / places, freedom), 2);

    double strength = MIN(skew * (best.squares - best.step_squares) / scale / critical,
                          (without_step - with_step) /
                              (LEAD_OVER_DRIFT * freedom * log1p(critical / freedom)));
    double before = track_level(track, split.first, split.at);
    double after = track_level(track, split.at, split.end);
    if (strength >= 1 && (fabs(after - before) < SMALLEST_RELATIVE_STEP * before ||
                          is_spike_at_an_end(track, split, before, after) ||
                          chance_of_spikes(track, split, before, after) > doubt.level))
        strength = strength / (1 + strength);
    return (Evidence){strength, sqrt(scale * variance / best.information), scale};
}
