#include "server/stats/steps_evidence.h"

#include <math.h>

#include "server/stats/steps_models.h"
#include "server/stats/student.h"

#define SMALLEST_RELATIVE_STEP 0.01
#define MOST_CORRELATION 0.6
#define WALK_PENALTY 3.0
#define CLEAR_LEAD 6.0 /* in twice the log-likelihood, as is the penalty */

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
        deviance_term(sum[split.at] - sum[split.first],
                      level * (mass[split.at] - mass[split.first])) +
        deviance_term(sum[split.end] - sum[split.at], level * (mass[split.end] - mass[split.at]));
    return MAX(2 * deviance * level / track_variance(track, level), 0);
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
    return crossing_spikes *
           exp(log_choose(split.at - split.first, like_after[0]) +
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

/* Noise has heavy tails, which the mean of a few runs keeps. */
static double freedom_of_tails(Split split) {
    return 6.0 * MIN(split.at - split.first, split.end - split.at);
}

double split_move(const Track *track, Split split) {
    double before = track_level(track, split.first, split.at);
    double after = track_level(track, split.at, split.end);
    return after != before ? 2 * fabs(after - before) / (before + after) : 0;
}

bool split_shows_drift(const Track *track, Split split) {
    if (split_gain(track, split) <= 0)
        return false;
    Models models = fit_models(track, split, 0);
    double smooth = MIN(models.line, models.walk);
    return models.level - smooth > CLEAR_LEAD && smooth - models.step < 2 * CLEAR_LEAD;
}

/* The step must stand out from the noise, and fit better than drift. Drift is given the benefit of
 * the doubt as far as the program's other functions show it, and move as much. */
StepEvidence split_evidence(const Track *track, Split split, Doubt doubt) {
    double gain = split_gain(track, split);
    if (gain <= 0)
        return (StepEvidence){0};
    double usual = MIN(pow(1.8 * doubt.usual_move / split_move(track, split), 2), 1);
    Models models = fit_models(track, split, WALK_PENALTY * (1 - doubt.drift));
    double correlation = CLAMP(MAX(models.correlation, doubt.correlation), 0, MOST_CORRELATION);
    double scale = models.scale * (1 + correlation) / (1 - correlation);
    double skew = MIN(gain / split_score(track, split), 1);
    unsigned places = track->runs - 2 * FEWEST_RUNS_AT_A_LEVEL + 1;
    double freedom = MIN(models.freedom, freedom_of_tails(split));
    double critical = pow(student_critical(doubt.level / places, freedom), 2);
    double lead = freedom * log1p(critical / freedom);
    double strength = skew * models.gain / scale / critical;
    strength =
        MIN(strength, (models.walk - models.step) / (lead * (0.45 + 0.4 * doubt.drift * usual)));
    strength = MIN(strength, (models.line - models.step) / (lead * (0.15 + 0.85 * doubt.drift)));

    double variance = track_variance(track, track_level(track, split.first, split.end));
    double before = track_level(track, split.first, split.at);
    double after = track_level(track, split.at, split.end);
    if (strength >= 0.5 && (fabs(after - before) < SMALLEST_RELATIVE_STEP * before ||
                            is_spike_at_an_end(track, split, before, after) ||
                            chance_of_spikes(track, split, before, after) > doubt.level))
        strength = 0;
    return (StepEvidence){strength, sqrt(scale * variance / models.information), scale};
}
