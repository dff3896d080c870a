#include "server/stats/moments.h"

#include <math.h>

static Spread *side_of(Moments *moments, bool is_candidate) {
    return is_candidate ? &moments->candidate : &moments->base;
}

/* The second pass takes squares about the mean, since sums of squares lose small variances. */
static void add_side(Moments *all, bool is_candidate, const Runs *runs, uint32_t columns,
                     const double *factors) {
    g_autofree double *samples = g_new0(double, columns);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < runs->count; i++) {
            const Run *run = &runs->at[i];
            for (uint32_t k = 0; k < run->cells.count; k++) {
                const Cell *cell = &run->cells.at[k];
                Spread *spread = side_of(&all[cell->column], is_candidate);
                double value = factors ? cell->value / factors[i] : cell->value;
                if (pass == 0) {
                    spread->mean += value;
                    spread->freedom++; /* for now, the runs that have it */
                    samples[cell->column] += cell->samples;
                } else {
                    spread->variance += pow(value - spread->mean / runs->count, 2);
                }
            }
        }
    }
    for (uint32_t column = 0; column < columns; column++) {
        Spread *sums = side_of(&all[column], is_candidate);
        double mean = sums->mean / runs->count, freedom = runs->count - 1.0;
        double squares = sums->variance + (runs->count - sums->freedom) * mean * mean;
        *sums = (Spread){mean, sums->mean / MAX(samples[column], 1), squares / MAX(freedom, 1),
                         freedom};
    }
}

Moments *moments_of(const Runs *base, const Runs *candidate, uint32_t columns,
                    const double *factors) {
    Moments *all = g_new0(Moments, columns);
    add_side(all, false, base, columns, factors);
    add_side(all, true, candidate, columns, factors ? factors + base->count : NULL);
    return all;
}

Spread spread_of(const double *values, unsigned count) {
    Spread spread = {.freedom = count - 1.0};
    for (unsigned i = 0; i < count; i++)
        spread.mean += values[i];
    spread.mean /= count;
    for (unsigned i = 0; i < count; i++)
        spread.variance += pow(values[i] - spread.mean, 2) / MAX(spread.freedom, 1);
    return spread;
}

Spread moments_pooled(const Moments *moments) {
    const Spread *a = &moments->base, *b = &moments->candidate;
    if (!(a->mean > 0) || !(b->mean > 0))
        return a->mean > 0 ? *a : *b;
    double freedom = a->freedom + b->freedom, part = a->freedom / freedom;
    return (Spread){part * a->mean + (1 - part) * b->mean,
                    part * a->per_sample + (1 - part) * b->per_sample,
                    part * a->variance + (1 - part) * b->variance, freedom};
}

double quantum_of(const Runs *base, const Runs *candidate, const double *factors) {
    double sum = 0;
    unsigned counted = 0;
    for (uint32_t i = 0; i < base->count + candidate->count; i++) {
        const Run *run = i < base->count ? &base->at[i] : &candidate->at[i - base->count];
        sum += factors ? run->quantum / factors[i] : run->quantum;
        counted += run->quantum > 0;
    }
    return counted ? sum / counted : 1;
}
