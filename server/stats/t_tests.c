#include "server/stats/t_tests.h"

#include <math.h>

#define LEAST_OF_OWN 0.6

Prior prior_fit(const Moments *adjusted, uint32_t columns, double quantum) {
    const Moments *total = &adjusted[TOTAL_COLUMN];
    Prior prior = {.base_per_sample = total->base.per_sample,
                   .per_sample = total->candidate.per_sample};
    g_autofree Spread *spreads = g_new0(Spread, columns);
    for (uint32_t column = 1; column < columns; column++)
        spreads[column] = moments_pooled(&adjusted[column]);
    prior.both = noise_fit(spreads, columns, quantum);
    if (total->base.freedom == total->candidate.freedom)
        return prior;
    bool base_is_shorter = total->base.freedom < total->candidate.freedom;
    for (uint32_t column = 1; column < columns; column++)
        spreads[column] = base_is_shorter ? adjusted[column].base : adjusted[column].candidate;
    prior.shorter = noise_fit(spreads, columns, quantum);
    return prior;
}

void prior_clear(Prior *prior) {
    noise_clear(&prior->both);
    noise_clear(&prior->shorter);
}

/* One side of a test. */
typedef struct {
    Spread own;
    const Noise *noise, *own_noise; /* the latter may be NULL */
    double extra;
} Sample;

static double expected_variance(const Sample *side, double mean) {
    double variance = noise_variance(side->noise, mean, side->own.per_sample);
    if (side->own_noise)
        variance = MAX(variance, noise_variance(side->own_noise, mean, side->own.per_sample));
    return variance + side->extra * mean * mean;
}

static Sample sample_of(const Prior *prior, Spread own, const Spread *other, double sample_ratio,
                        double extra) {
    if (!(own.mean > 0))
        own.per_sample = other->per_sample * (isnormal(sample_ratio) ? sample_ratio : 1);
    return (Sample){own, &prior->both, own.freedom < other->freedom ? &prior->shorter : NULL,
                    extra};
}

/* A function's own variance as a multiple of the prior's, moderated towards 1. */
typedef struct {
    double sum, freedom;
} Ratio;

/* A short side has most of the error. The noisier it is, the less the long one can vouch for it. */
static Ratio moderated_ratio(const Sample *sides, double lent, double mean) {
    Ratio ratio = {lent, lent};
    for (int i = 0; i < 2; i++) {
        const Sample *side = &sides[i], *other = &sides[1 - i];
        double freedom = side->own.mean > 0 ? side->own.freedom : 0;
        if (other->own_noise) {
            double noisier = noise_variance(other->own_noise, mean, other->own.per_sample) /
                             noise_variance(other->noise, mean, other->own.per_sample);
            freedom /= pow(MAX(noisier, 1), 2);
        }
        ratio.sum += freedom * side->own.variance / expected_variance(side, side->own.mean);
        ratio.freedom += freedom;
    }
    return ratio;
}

/* The prior's variance is taken at each side's mean or at their common one, whichever gives more:
 * for a rare function, either is too small if one side has fewer runs. An outlier among the runs
 * moves the mean, so the error is also never far below what the function's own runs give. */
Change moderated_test(const Prior *prior, const Moments *raw, const Moments *adjusted,
                      double extra) {
    double sample_ratio = prior->base_per_sample / prior->per_sample;
    Sample sides[] = {
        sample_of(prior, adjusted->base, &adjusted->candidate, sample_ratio, extra),
        sample_of(prior, adjusted->candidate, &adjusted->base, 1 / sample_ratio, extra)};
    double n = sides[0].own.freedom + 1, m = sides[1].own.freedom + 1;
    double mean = moments_mean(adjusted);
    double apart = expected_variance(&sides[0], sides[0].own.mean) / n +
                   expected_variance(&sides[1], sides[1].own.mean) / m;
    double together =
        expected_variance(&sides[0], mean) / n + expected_variance(&sides[1], mean) / m;
    Ratio ratio = moderated_ratio(sides, noise_freedom(&prior->both, mean), mean);
    double variance = ratio.sum / ratio.freedom * MAX(apart, together);
    variance = MAX(variance, LEAST_OF_OWN * moments_error_squared(adjusted));
    variance = MAX(variance, prior->both.floor * (1 / n + 1 / m));
    /* In the baseline's own scale, so that a function that vanished fell by exactly its mean. */
    double scale = adjusted->base.mean > 0 ? raw->base.mean / adjusted->base.mean : 1;
    return (Change){
        .before = raw->base.mean,
        .after = raw->candidate.mean,
        .change = scale * adjusted->candidate.mean - raw->base.mean,
        .standard_error = scale * sqrt(variance),
        .freedom = MAX(ratio.freedom, 1),
        .variance_slope = MIN(variance / (1 / n + 1 / m) / mean, sides[1].own.per_sample),
    };
}

/* Student's test is exact for unchanged code, and Welch's error guards a noisier short side. */
Change plain_test(const Moments *moments, double quantum) {
    const Spread *a = &moments->base, *b = &moments->candidate;
    double freedom = a->freedom + b->freedom, mean = (a->mean + b->mean) / 2;
    double pooled = (a->freedom * a->variance + b->freedom * b->variance) / freedom;
    if (pooled <= 1e-20 * mean * mean) /* identical runs say nothing of the noise */
        pooled = mean * quantum;
    double student =
        MAX(pooled, quantum * quantum / 4) * (1 / (a->freedom + 1) + 1 / (b->freedom + 1));
    double welch = moments_error_squared(moments);
    if (welch > student * (1 + 1e-9))
        freedom = welch * welch /
                  (pow(a->variance / (a->freedom + 1), 2) / MAX(a->freedom, 1) +
                   pow(b->variance / (b->freedom + 1), 2) / MAX(b->freedom, 1));
    return (Change){.before = a->mean,
                    .after = b->mean,
                    .change = b->mean - a->mean,
                    .standard_error = sqrt(MAX(student, welch)),
                    .freedom = freedom};
}
