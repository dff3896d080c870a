#include "server/stats/size_factors.h"

#include <math.h>

#define LEFT_OUT_FROM 0.01  /* of the reference's precision */
#define REFERENCE_WIDTH 2.5 /* standard errors */
#define LOOSEST_VOTE 0.25   /* the variance of a log ratio */

enum {
    FEWEST_TO_OUTVOTE = 5 /* no function has more than this part of the votes */
};

static const Run *run_at(const SizeFactors *self, uint32_t i) {
    return i < self->base->count ? &self->base->at[i] : &self->candidate->at[i - self->base->count];
}

/* Turns a reference's sums into factors, in place, and gives their squared error. Where the sums
 * vary little more than their own noise, dividing by them would only add that noise, so they are
 * shrunk towards their mean (James and Stein). */
static double shrink(const SizeFactors *self, double *sums, double precision) {
    Spread all = spread_of(sums, self->runs);
    double signal = all.mean > 0 ? precision * all.variance / (all.mean * all.mean) : 0;
    double kept = signal > 1 ? MIN(1 - 1 / signal, 1 - 1e-9) : 0;
    for (uint32_t i = 0; i < self->runs; i++)
        sums[i] = kept > 0 ? 1 - kept + kept * MAX(sums[i], 0) / all.mean : 1;
    double base_mean = spread_of(sums, self->base->count).mean;
    for (uint32_t i = 0; i < self->runs; i++)
        sums[i] /= base_mean;
    return kept > 0 ? kept / precision : 0;
}

/* The weighted mean of ratios, which unlike one of logarithms takes zeros and rare functions. */
static void estimate(SizeFactors *self, const Moments *raw) {
    self->precision = 0;
    for (uint32_t column = 0; column < self->columns; column++) {
        self->means[column] = moments_mean(&raw[column]);
        self->precision += self->precisions[column];
    }
    for (uint32_t i = 0; i < self->runs; i++) {
        const Run *run = run_at(self, i);
        double sum = 0;
        for (uint32_t k = 0; k < run->cells.count; k++) {
            uint32_t column = run->cells.at[k].column;
            if (self->precisions[column] > 0)
                sum += self->precisions[column] * run->cells.at[k].value / self->means[column];
        }
        self->factors[i] = self->sums[i] = sum;
    }
    self->error_squared = shrink(self, self->factors, self->precision);
}

/* Gives every function the inverse of its relative variance in one run. */
static void weigh(SizeFactors *self, const Moments *moments, const bool *changed) {
    g_autofree Spread *spreads = g_new0(Spread, self->columns);
    for (uint32_t column = 1; column < self->columns; column++)
        spreads[column] = moments_pooled(&moments[column]);
    g_auto(Noise) noise =
        noise_fit(spreads, self->columns, quantum_of(self->base, self->candidate, self->factors));
    for (uint32_t column = 1; column < self->columns; column++) {
        const Spread *own = &spreads[column];
        self->precisions[column] = 0;
        if (!(own->mean > 0) || (changed && changed[column]))
            continue;
        double expected = noise_variance(&noise, own->mean, own->per_sample);
        double lent = noise_freedom(&noise, own->mean);
        double moderated = (lent * expected + own->freedom * own->variance) / (lent + own->freedom);
        /* The mean over all runs, so that which side has a rare function makes no difference. */
        double mean = moments_mean(&moments[column]);
        self->precisions[column] =
            mean * mean /
            (noise_variance(&noise, mean, own->per_sample) * MAX(moderated / expected, 1));
    }
}

typedef struct {
    double log_ratio, variance, weight;
    double kept; /* the weight that both sides have */
} Vote;

static int by_weight(const void *left, const void *right) {
    return ORDER(((const Vote *)left)->weight, ((const Vote *)right)->weight);
}

static int by_ratio(const void *left, const void *right) {
    return ORDER(((const Vote *)left)->log_ratio, ((const Vote *)right)->log_ratio);
}

/* Lowers the heaviest until none has more than its part. Too few for that get equal weights. */
static double cap_weights(Vote *votes, uint32_t count) {
    qsort(votes, count, sizeof *votes, by_weight);
    double sum = 0, cap = votes[0].weight;
    for (uint32_t i = 0; i < count; i++) {
        sum += votes[i].weight;
        uint32_t above = count - i - 1;
        if (above < FEWEST_TO_OUTVOTE && sum / (FEWEST_TO_OUTVOTE - above) >= votes[i].weight)
            cap = sum / (FEWEST_TO_OUTVOTE - above);
    }
    sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += votes[i].weight = MIN(votes[i].weight, cap);
    return sum;
}

/* The weighted median, with its variance. A tie goes to the ratio that is nearer to 1. */
static Vote median_of(Vote *votes, uint32_t count) {
    double half = cap_weights(votes, count) / 2, below = 0, squares = 0, density = 0;
    qsort(votes, count, sizeof *votes, by_ratio);
    Vote median = {INFINITY};
    for (const Vote *vote = votes; vote < votes + count; vote++) {
        bool is_middle = below <= half * (1 + 1e-9) && below + vote->weight >= half * (1 - 1e-9);
        if (is_middle && fabs(vote->log_ratio) < fabs(median.log_ratio))
            median.log_ratio = vote->log_ratio;
        below += vote->weight;
        squares += vote->weight * vote->weight;
        density += vote->weight / sqrt(vote->variance);
    }
    median.variance = M_PI / 2 * squares / (density * density);
    return median;
}

static bool is_near_one(const Vote *vote, double alike) {
    return fabs(vote->log_ratio) <= REFERENCE_WIDTH * sqrt(vote->variance + alike);
}

/* Many light functions can outvote a few heavy ones, as interrupt handlers do, whose weight follows
 * the total. So if most of the weight stayed as it was, only those functions vote. */
static Vote prefer_steady(Vote *votes, uint32_t count, Vote median, double alike) {
    uint32_t steady = 0;
    double lead = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_steady = is_near_one(&votes[i], alike);
        lead += is_steady ? votes[i].kept : -votes[i].kept;
        if (is_steady)
            votes[steady++] = votes[i];
    }
    return lead > 0 ? median_of(votes, steady) : median;
}

/* The log ratio by which most functions grew. "The runs are alike" has a vote too, as precise as
 * the runs of one side agree, which decides where there are only one or two functions. */
static Vote common_ratio(const SizeFactors *self, const Moments *raw) {
    const Moments *total = &raw[TOTAL_COLUMN];
    double both = 1.0 / self->base->count + 1.0 / self->candidate->count;
    double alike = both * MAX(moments_pooled(total).variance / pow(moments_mean(total), 2), 1e-12);
    Vote of_total = {log(total->candidate.mean / total->base.mean)};
    g_autofree Vote *votes = g_new(Vote, self->columns);
    uint32_t count = 0;
    votes[count++] = (Vote){0, alike, 1 / sqrt(alike)};
    for (uint32_t column = 1; column < self->columns; column++) {
        double before = raw[column].base.mean, after = raw[column].candidate.mean;
        if (before > 0 && after > 0 && both < LOOSEST_VOTE * self->precisions[column])
            votes[count++] = (Vote){log(after / before), both / self->precisions[column],
                                    sqrt(self->precisions[column] / both), MIN(before, after)};
    }
    if (count == 1)
        return (Vote){of_total.log_ratio, alike};
    /* Where the total is fixed, as in runs of one duration, staying as it was means nothing. */
    Vote median = median_of(votes, count);
    return is_near_one(&median, alike) || is_near_one(&of_total, alike)
               ? median
               : prefer_steady(votes, count, median, alike);
}

static void choose_reference(SizeFactors *self, const Moments *raw) {
    Vote common = common_ratio(self, raw);
    double both = 1.0 / self->base->count + 1.0 / self->candidate->count;
    for (uint32_t column = 1; column < self->columns; column++) {
        if (!(self->precisions[column] > 0))
            continue;
        double expected = raw[column].base.mean * exp(common.log_ratio);
        double found = raw[column].candidate.mean;
        double distance = 2 * fabs(found - expected) / (found + expected);
        if (distance > REFERENCE_WIDTH * sqrt(both / self->precisions[column] + common.variance))
            self->precisions[column] = 0;
    }
}

SizeFactors size_factors_fit(const Runs *base, const Runs *candidate, uint32_t columns,
                             const bool *changed) {
    uint32_t runs = base->count + candidate->count;
    SizeFactors self = {base,
                        candidate,
                        columns,
                        runs,
                        .factors = g_new(double, runs),
                        .sums = g_new(double, runs),
                        .means = g_new(double, columns),
                        .precisions = g_new0(double, columns)};
    for (uint32_t i = 0; i < runs; i++)
        self.factors[i] = 1;
    g_autofree Moments *raw = moments_of(base, candidate, columns, NULL);
    if (!(raw[TOTAL_COLUMN].base.mean > 0 && raw[TOTAL_COLUMN].candidate.mean > 0))
        return self; /* an empty side has nothing in common with the other */
    /* A first estimate from every function shows how precise each is without the common noise. */
    weigh(&self, raw, changed);
    estimate(&self, raw);
    g_autofree Moments *adjusted = size_factors_apply(&self, NULL);
    weigh(&self, adjusted, changed);
    choose_reference(&self, raw);
    estimate(&self, raw);
    return self;
}

void size_factors_clear(SizeFactors *factors) {
    g_free(factors->factors);
    g_free(factors->sums);
    g_free(factors->means);
    g_free(factors->precisions);
}

static void replace_spread(Spread *spread, const double *values, unsigned count) {
    Spread own = spread_of(values, count);
    own.per_sample = spread->mean > 0 ? spread->per_sample * own.mean / spread->mean : 0;
    *spread = own;
}

Moments *size_factors_apply(const SizeFactors *self, double *extra) {
    Moments *moments = moments_of(self->base, self->candidate, self->columns, self->factors);
    g_autofree double *values = g_new(double, self->runs), *others = g_new(double, self->runs);
    for (uint32_t column = 1; column < self->columns; column++) {
        double precision = self->precisions[column];
        if (precision <= LEFT_OUT_FROM * self->precision)
            continue;
        for (uint32_t i = 0; i < self->runs; i++) {
            values[i] = run_value(run_at(self, i), column);
            others[i] = self->sums[i] - precision * values[i] / self->means[column];
        }
        double error_squared = shrink(self, others, self->precision - precision);
        for (uint32_t i = 0; i < self->runs; i++)
            values[i] /= others[i];
        replace_spread(&moments[column].base, values, self->base->count);
        replace_spread(&moments[column].candidate, values + self->base->count,
                       self->candidate->count);
        if (extra)
            extra[column] = MAX(error_squared - self->error_squared, 0);
    }
    return moments;
}
