#include "server/stats/steps_models.h"

#include <math.h>

enum {
    MOST_RUNS_LENT = 40 /* so that the noise of the runs at hand counts most */
};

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

/* The squared errors that a slope removes. */
static double gain_of_line(const Track *track, Split split) {
    double level = track_level(track, split.first, split.end), sum = 0, squares = 0, product = 0;
    for (unsigned run = split.first; run < split.end; run++) {
        double place = run - split.first, precision = track->precision[run];
        sum += precision * place;
        squares += precision * place * place;
        product += precision * place * (track->value[run] - level);
    }
    squares -= sum * sum / (track->mass[split.end] - track->mass[split.first]);
    return product * product / squares / track_variance(track, level);
}

Models fit_models(const Track *track, Split split, double penalty) {
    static const double drifts[] = {0, 0.0003, 0.003, 0.015, 0.05, 0.15, 0.4, 0.9};
    unsigned lent = MIN(track->runs - (split.end - split.first), MOST_RUNS_LENT);
    unsigned runs = track->kept[split.end] - track->kept[split.first];
    double variance = track_variance(track, track_level(track, split.first, split.end));
    double freedom = track_scale_freedom(track, lent) + runs - 2;
    double prior = track_scale_freedom(track, lent) * track_scale(track, lent) +
                   freedom * track->expected.floor / variance;
    Models models = {.walk = INFINITY, .freedom = freedom};
    double least = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(drifts); i++) {
        Fit fit = fit_walk(track, split, drifts[i]);
        double without_step = fit.log_determinant + freedom * log(fit.squares + prior);
        double with_step = fit.log_determinant + freedom * log(fit.step_squares + prior);
        models.walk = MIN(models.walk, without_step);
        if (!i) {
            double squares = MAX(fit.squares - gain_of_line(track, split), 0);
            models.level = without_step;
            models.line = fit.log_determinant + freedom * log(squares + prior);
        }
        double restricted = with_step + log(fit.information) + (i ? penalty : 0);
        if (restricted < least) {
            least = restricted;
            models.step = with_step;
            models.gain = fit.squares - fit.step_squares;
            models.information = fit.information;
            models.scale = (fit.step_squares + prior) / freedom;
            /* Fitted levels bias it downwards, and few runs say little of it. */
            models.correlation = (fit.correlation + 2.0 / runs) * runs / (runs + 10);
        }
    }
    return models;
}
