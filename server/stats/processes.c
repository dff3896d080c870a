#include "server/stats/processes.h"

#include "server/stats/size_factors.h"

#define LEAST_OF_OWN 0.6  /* of a function's own variance, whatever the others lend */
#define LEAST_LASTING 0.1 /* of that variance, once counting noise is taken off */

/* Processes differ with heavy tails, which the mean of a few keeps. */
#define FREEDOM_OF_A_PROCESS 20.0

/* As if each run were one process. */
static Spread of_one_process(Moments moments, Processes processes) {
    double base_size = processes.base_count / (moments.base.freedom + 1);
    double size = processes.count / (moments.candidate.freedom + 1);
    moments.base.variance *= base_size;
    moments.base.per_sample *= base_size;
    moments.candidate.variance *= size;
    moments.candidate.per_sample *= size;
    return moments_pooled(&moments);
}

typedef struct {
    Processes processes;
    bool only_lasting;
    Noise noise;
} Lender;

static RelativeError error_of(const Lender *self, Spread own, double extra) {
    if (!(own.mean > 0))
        return (RelativeError){0};
    double lent = noise_freedom(&self->noise, own.mean);
    double expected = noise_variance(&self->noise, own.mean, own.per_sample);
    double freedom = MAX(lent + own.freedom, 1);
    double variance =
        (lent * (expected + extra * own.mean * own.mean) + own.freedom * own.variance) / freedom;
    variance = MAX(variance, LEAST_OF_OWN * own.variance);
    if (self->only_lasting) {
        double counting = own.mean * MIN(self->noise.linear + self->noise.counting * own.per_sample,
                                         own.per_sample);
        double lasting = MAX(variance - counting, LEAST_LASTING * variance);
        freedom = MAX(freedom * lasting / variance, 1);
        variance = lasting;
    }
    freedom =
        MIN(freedom, FREEDOM_OF_A_PROCESS * MIN(self->processes.base_count, self->processes.count));
    return (RelativeError){variance / (own.mean * own.mean) * self->processes.turnover, freedom};
}

ColumnErrors errors_of_processes(const Experiment *groups, Processes processes, bool only_lasting) {
    const Build *base = &groups->base, *candidate = &groups->candidate;
    uint32_t columns = groups->columns;
    g_auto(SizeFactors) factors = size_factors_fit(&base->self, &candidate->self, columns, NULL);
    g_autofree double *extra = g_new0(double, columns);
    g_autofree Moments *self = size_factors_apply(&factors, extra);
    g_autofree Moments *inclusive =
        moments_of(&base->inclusive, &candidate->inclusive, columns, factors.factors);
    g_autofree Spread *spreads = g_new0(Spread, columns);
    for (uint32_t column = TOTAL_COLUMN + 1; column < columns; column++)
        spreads[column] = of_one_process(self[column], processes);
    Lender lender = {
        processes, only_lasting,
        noise_fit(spreads, columns, quantum_of(&base->self, &candidate->self, factors.factors))};
    ColumnErrors errors = {g_new0(RelativeError, columns), g_new0(RelativeError, columns)};
    for (uint32_t column = TOTAL_COLUMN + 1; column < columns; column++) {
        errors.self[column] = error_of(&lender, spreads[column], extra[column]);
        errors.inclusive[column] =
            error_of(&lender, of_one_process(inclusive[column], processes), 0);
    }
    noise_clear(&lender.noise);

    g_autofree Moments *raw = moments_of(&base->self, &candidate->self, columns, NULL);
    Spread total = of_one_process(raw[TOTAL_COLUMN], processes);
    if (total.mean > 0 && total.freedom > 0)
        errors.self[TOTAL_COLUMN] = (RelativeError){
            total.variance / (total.mean * total.mean) * processes.turnover, total.freedom};
    return errors;
}
