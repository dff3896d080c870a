#include "server/stats/noise.h"

#include <math.h>

#define MOST_FREEDOM 50.0
#define LEAST_RATIO 1e-3 /* of a variance to its fit, where its logarithm is taken */

enum {
    TERMS = 3,
    FIT_TURNS = 40,
    MOST_FITTED = 1000,
    SMALLEST_BAND = 24,
};

/* The derivative of that order of the logarithm of the gamma function: 1, 2 or 4. */
static double log_gamma_derivative(int order, double x) {
    double sum = 0;
    while (x < 8) {
        sum += order == 1 ? -1 / x : (order == 2 ? 1 : 6 / (x * x)) / (x * x);
        x++;
    }
    if (order == 1)
        return sum + log(x) - 1 / (2 * x) - 1 / (12 * x * x);
    return sum +
           (order == 2 ? (1 + (0.5 + 1 / (6 * x)) / x) / x : (2 + (3 + 2 / x) / x) / pow(x, 3));
}

/* The mean and the variance of the logarithm of a sample variance, relative to the true one. */
static double log_bias(double freedom) {
    return log_gamma_derivative(1, freedom / 2) - log(freedom / 2);
}

static double log_variance(double freedom) {
    return log_gamma_derivative(2, freedom / 2);
}

static double freedom_with_log_variance(double variance) {
    double low = 0, high = MOST_FREEDOM;
    for (int turn = 0; turn < 20; turn++) {
        double middle = (low + high) / 2;
        *(log_variance(middle) > variance ? &low : &high) = middle;
    }
    return high;
}

static double fitted(const Noise *noise, double mean, double per_sample) {
    return mean * (noise->linear + noise->counting * per_sample + noise->relative * mean);
}

static int by_mean_descending(const void *left, const void *right) {
    return ORDER(((const Spread *)right)->mean, ((const Spread *)left)->mean);
}

/* Maximum likelihood for variances that are gamma-distributed about the fit, by multiplicative
 * updates, which keep the terms positive. A far outlier counts only as a near one. */
static void fit_terms(Noise *noise, const Spread *spreads, uint32_t count) {
    double *terms[TERMS] = {&noise->linear, &noise->counting, &noise->relative};
    for (int turn = 0; turn < FIT_TURNS; turn++) {
        double observed[TERMS] = {0}, expected[TERMS] = {0};
        /* Every heavy function, and ever fewer of the light ones. */
        for (uint32_t i = 0; i < count; i += 1 + i / (MOST_FITTED / 8)) {
            const Spread *each = &spreads[i];
            double basis[TERMS] = {each->mean, each->mean * each->per_sample,
                                   each->mean * each->mean};
            double fit = turn ? fitted(noise, each->mean, each->per_sample) : 0;
            for (int k = 0; k < TERMS; k++) {
                double ratio = each->variance / (turn ? fit : basis[k]);
                double weight = each->freedom * (turn ? basis[k] / fit : 1);
                observed[k] += weight * (turn ? MIN(ratio, 2 + 16 / each->freedom)
                                              : log(MAX(ratio, 1e-6 * noise->floor / basis[k])));
                expected[k] += weight;
            }
        }
        for (int k = 0; k < TERMS; k++)
            *terms[k] = turn ? *terms[k] * MAX(observed[k] / expected[k], 0.5)
                             : exp(observed[k] / expected[k]) / TERMS;
    }
}

/* How far the variances of functions of about one size lie from the fit, and how much they differ
 * by more than chance. That is Smyth's estimate of a prior (limma), to which this adds its own
 * uncertainty: with few functions or runs, the prior weighs little. */
static NoiseBand fit_band(const Noise *noise, const Spread *spreads, uint32_t count,
                          uint32_t constraints) {
    double sum = 0, squares = 0, chance = 0, chance_of_squares = 0, log_means = 0;
    for (const Spread *each = spreads; each < spreads + count; each++) {
        double ratio = (each->variance + noise->floor) /
                       (fitted(noise, each->mean, each->per_sample) + noise->floor);
        double residual = log(MAX(ratio, LEAST_RATIO)) - log_bias(each->freedom);
        sum += residual;
        squares += residual * residual;
        chance += log_variance(each->freedom) / count;
        chance_of_squares += log_gamma_derivative(4, each->freedom / 2) / count;
        log_means += log(each->mean);
    }
    NoiseBand band = {log_means / count, exp(sum / count), 0};
    if (count <= constraints)
        return band;
    double left = count - constraints, variance = (squares - sum * sum / count) / left;
    double excess = MAX(variance - chance, 0), spread = chance + excess;
    double doubt = sqrt((chance_of_squares + 2 * spread * spread) / left) + spread / left;
    band.scale *= exp(log_bias(freedom_with_log_variance(excess)));
    band.freedom = freedom_with_log_variance(excess + doubt);
    return band;
}

static void fit_bands(Noise *noise, const Spread *spreads, uint32_t count) {
    for (uint32_t first = 0;;) {
        uint32_t size = MAX(SMALLEST_BAND, first / 2);
        bool is_last = first + size + size / 2 > count;
        vec_push(&noise->bands, fit_band(noise, spreads + first, is_last ? count - first : size,
                                         first ? 1 : TERMS));
        if (is_last)
            return;
        first += size / 2;
    }
}

Noise noise_fit(const Spread *spreads, uint32_t count, double quantum) {
    Noise noise = {.floor = quantum * quantum / 4};
    g_autofree Spread *sorted = g_new(Spread, count);
    uint32_t used = 0;
    bool varies = false;
    for (const Spread *each = spreads; each < spreads + count; each++) {
        if (each->mean > 0 && each->freedom > 0) {
            sorted[used++] = *each;
            varies |= each->variance > 1e-20 * each->mean * each->mean;
        }
    }
    if (!varies) { /* identical runs say nothing of the noise, so take Poisson's */
        noise.linear = quantum;
        vec_push(&noise.bands, (NoiseBand){0, 1, MOST_FREEDOM});
        return noise;
    }
    qsort(sorted, used, sizeof *sorted, by_mean_descending);
    fit_terms(&noise, sorted, used);
    fit_bands(&noise, sorted, used);
    return noise;
}

void noise_clear(Noise *noise) {
    vec_clear(&noise->bands);
}

/* Interpolates between the two bands that the mean lies between. */
static NoiseBand band_at(const Noise *noise, double mean) {
    const NoiseBand *band = noise->bands.at, *last = band + noise->bands.count - 1;
    double at = mean > 0 ? log(mean) : last->log_mean;
    while (band < last && band->log_mean > at)
        band++;
    if (band == noise->bands.at || band->log_mean > at)
        return *band;
    double part = (at - band->log_mean) / (band[-1].log_mean - band->log_mean);
    return (NoiseBand){at, band->scale + part * (band[-1].scale - band->scale),
                       band->freedom + part * (band[-1].freedom - band->freedom)};
}

double noise_variance(const Noise *noise, double mean, double per_sample) {
    return MAX(band_at(noise, mean).scale * fitted(noise, mean, per_sample), noise->floor);
}

double noise_freedom(const Noise *noise, double mean) {
    return band_at(noise, mean).freedom;
}
