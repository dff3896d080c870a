/* A grid of models for one function's values in batches of time. Each is independent noise plus a
 * drift whose correlation falls exponentially with time (an Ornstein-Uhlenbeck process). Variances
 * are in units of the independent noise of a batch whose exposure is 1. */
#pragma once

#include <stdbool.h>

enum {
    MOST_BATCHES = 16, /* a side */
    TIME_SCALES = 6,
    DRIFT_RATIOS = 26, /* of the drift's variance to the noise's; each is twice the one before */
};

#define LEAST_DRIFT_RATIO (1.0 / 256)

typedef struct {
    double start, end; /* seconds; `end` is later */
    double exposure;   /* how much was recorded, relative to the mean batch */
} Batch;

typedef struct {
    Batch at[MOST_BATCHES]; /* oldest first */
    unsigned count;
} Batches;

typedef struct {
    /* By side: the Cholesky factor of the covariance of neighbouring batches' differences. */
    double factors[2][MOST_BATCHES - 1][MOST_BATCHES - 1];
    double log_determinants[2];
    double contrast; /* the variance of the difference between the sides' means */
} DriftModel;

typedef struct {
    Batches sides[2];
    DriftModel at[TIME_SCALES][DRIFT_RATIOS];
} DriftModels;

/* With `shares_drift`, the sides drift together, so that it cancels as far as they are close in
 * time. The caller frees the result. */
DriftModels *drift_models_new(const Batches *base, const Batches *candidate, bool shares_drift);

/* The sum of squares of one side's `count` - 1 differences, once the model has whitened them. */
double drift_model_squares(const DriftModel *model, int side, const double *differences,
                           unsigned count);
