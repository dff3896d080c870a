#include "server/stats/drift_models.h"

#include <glib.h>
#include <math.h>

/* Seconds. Ranges of any length allow for a drift that lasts at least this long. */
#define SLOW_DRIFT 1500.0

/* The correlation, integrated twice over the distance. */
static double integral(double distance, double scale) {
    double x = fabs(distance) / scale;
    return scale * scale * (expm1(-x) + x);
}

/* Of the drift's means over two batches. */
static double covariance(const Batch *a, const Batch *b, double scale) {
    double gap = MAX(a->start - b->end, b->start - a->end);
    double lengths = (a->end - a->start) * (b->end - b->start);
    if (gap >= 0)
        return scale * scale * exp(-gap / scale) * expm1((a->start - a->end) / scale) *
               expm1((b->start - b->end) / scale) / lengths;
    return (integral(a->end - b->start, scale) + integral(a->start - b->end, scale) -
            integral(a->start - b->start, scale) - integral(a->end - b->end, scale)) /
           lengths;
}

static double mean_covariance(const Batches *a, const Batches *b, double scale) {
    double sum = 0;
    for (unsigned i = 0; i < a->count; i++)
        for (unsigned k = 0; k < b->count; k++)
            sum += covariance(&a->at[i], &b->at[k], scale);
    return sum / a->count / b->count;
}

typedef struct {
    double at[MOST_BATCHES][MOST_BATCHES];
} Square;

static double of_differences(const Square *of_values, unsigned i, unsigned k) {
    return of_values->at[i + 1][k + 1] + of_values->at[i][k] - of_values->at[i + 1][k] -
           of_values->at[i][k + 1];
}

static void factorise(DriftModel *model, int side, const Square *noise, const Square *drift,
                      double ratio, unsigned batches) {
    double(*factor)[MOST_BATCHES - 1] = model->factors[side];
    double determinant = 1;
    for (unsigned i = 0; i + 1 < batches; i++) {
        for (unsigned k = 0; k <= i; k++) {
            double sum = of_differences(noise, i, k) + ratio * of_differences(drift, i, k);
            for (unsigned j = 0; j < k; j++)
                sum -= factor[i][j] * factor[k][j];
            factor[i][k] = k < i ? sum / factor[k][k] : sqrt(MAX(sum, 1e-9));
        }
        determinant *= factor[i][i];
    }
    model->log_determinants[side] = 2 * log(determinant);
}

static void add_side(DriftModel *models, int side, const Batches *batches, double scale) {
    Square noise = {0}, drift = {0};
    double noise_of_mean = 0;
    for (unsigned i = 0; i < batches->count; i++) {
        noise.at[i][i] = 1 / batches->at[i].exposure;
        noise_of_mean += noise.at[i][i] / batches->count / batches->count;
        for (unsigned k = 0; k < batches->count; k++)
            drift.at[i][k] = covariance(&batches->at[i], &batches->at[k], scale);
    }
    for (int ratio = 0; ratio < DRIFT_RATIOS; ratio++) {
        factorise(&models[ratio], side, &noise, &drift, ldexp(LEAST_DRIFT_RATIO, ratio),
                  batches->count);
        models[ratio].contrast += noise_of_mean;
    }
}

static double span_of(const Batches *side) {
    return side->at[side->count - 1].end - side->at[0].start;
}

DriftModels *drift_models_new(const Batches *base, const Batches *candidate, bool shares_drift) {
    DriftModels *self = g_new0(DriftModels, 1);
    self->sides[0] = *base;
    self->sides[1] = *candidate;
    double shortest = MIN(span_of(base) / base->count, span_of(candidate) / candidate->count) / 4;
    double longest = MAX(2 * MAX(span_of(base), span_of(candidate)), SLOW_DRIFT);
    for (int i = 0; i < TIME_SCALES; i++) {
        double scale = shortest * pow(longest / shortest, i / (TIME_SCALES - 1.0));
        double drift = mean_covariance(base, base, scale) +
                       mean_covariance(candidate, candidate, scale) -
                       (shares_drift ? 2 * mean_covariance(base, candidate, scale) : 0);
        for (int ratio = 0; ratio < DRIFT_RATIOS; ratio++)
            self->at[i][ratio].contrast = ldexp(LEAST_DRIFT_RATIO, ratio) * MAX(drift, 0);
        add_side(self->at[i], 0, base, scale);
        add_side(self->at[i], 1, candidate, scale);
    }
    return self;
}

double drift_model_squares(const DriftModel *model, int side, const double *differences,
                           unsigned count) {
    double whitened[MOST_BATCHES - 1], squares = 0;
    for (unsigned i = 0; i + 1 < count; i++) {
        const double *row = model->factors[side][i];
        double sum = differences[i];
        for (unsigned k = 0; k < i; k++)
            sum -= row[k] * whitened[k];
        whitened[i] = sum / row[i];
        squares += whitened[i] * whitened[i];
    }
    return squares;
}
