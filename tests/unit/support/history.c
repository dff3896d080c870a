#include "tests/unit/support/history.h"

#include <math.h>

#define MACHINE_NOISE 0.05

enum {
    CALLERS = 10
};

static double normal(GRand *random) {
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

static double poisson(GRand *random, double mean) {
    if (mean > 40)
        return fmax(0, round(mean + sqrt(mean) * normal(random)));
    double count = 0, limit = exp(-mean), product = g_rand_double(random);
    while (product > limit) {
        product *= g_rand_double(random);
        count++;
    }
    return count;
}

/* By run, the factor that noise of this size and the planted changes give a function. */
static double *factors_of(const HistoryPlan *plan, uint32_t function, double noise, GRand *random) {
    double *factors = g_new(double, plan->runs), of_run = normal(random), of_build = 0;
    double drift = function ? plan->drift * normal(random) : 0;
    for (unsigned run = 0; run < plan->runs; run++) {
        of_run = plan->correlation * of_run + sqrt(1 - pow(plan->correlation, 2)) * normal(random);
        if (plan->build_runs && run % plan->build_runs == 0)
            of_build = normal(random);
        factors[run] = exp(noise * (of_run + of_build) + drift * run / plan->runs);
        if (!function)
            factors[run] *= exp(plan->length_noise * normal(random));
        if (g_rand_double(random) < plan->outliers)
            factors[run] *= g_rand_double_range(random, 1, 3);
        for (size_t i = 0; i < G_N_ELEMENTS(plan->planted); i++) {
            const Planted *each = &plan->planted[i];
            if (each->function == function && run >= each->first && run < each->end)
                factors[run] *= each->factor;
        }
    }
    return factors;
}

static HistoryPlan with_defaults(HistoryPlan plan) {
    plan.runs = plan.runs ? plan.runs : 60;
    plan.functions = plan.functions ? plan.functions : 150;
    plan.samples = plan.samples > 0 ? plan.samples : 20000;
    plan.zipf = plan.zipf > 0 ? plan.zipf : 1;
    plan.own_noise = plan.own_noise > 0 ? plan.own_noise : 0.015;
    return plan;
}

SimulatedHistory simulate_history(HistoryPlan plan, GRand *random) {
    plan = with_defaults(plan);
    uint32_t root = plan.functions + CALLERS + 1, columns = root + 1;
    float **self = g_new(float *, columns), **inclusive = g_new(float *, columns);
    for (uint32_t column = 0; column < columns; column++) {
        self[column] = g_new0(float, plan.runs);
        inclusive[column] = g_new0(float, plan.runs);
    }
    double all = 0, *quanta = g_new(double, plan.runs);
    for (uint32_t function = 1; function <= plan.functions; function++)
        all += pow(function + 1, -plan.zipf);
    g_autofree double *common = factors_of(&plan, 0, MACHINE_NOISE, random);
    for (uint32_t function = 1; function <= plan.functions; function++) {
        double noise = plan.own_noise * exp(0.4 * normal(random));
        double mean = plan.samples * pow(function + 1, -plan.zipf) / all;
        g_autofree double *own = factors_of(&plan, function, noise, random);
        for (unsigned run = 0; run < plan.runs; run++) {
            float samples = (float)poisson(random, mean * common[run] * own[run]);
            self[function][run] = inclusive[function][run] = samples;
            inclusive[plan.functions + 1 + function % CALLERS][run] += samples;
            inclusive[root][run] += samples;
        }
    }
    for (unsigned run = 0; run < plan.runs; run++) {
        self[TOTAL_COLUMN][run] = inclusive[TOTAL_COLUMN][run] = fmaxf(inclusive[root][run], 1);
        quanta[run] = 1;
    }
    return (SimulatedHistory){
        {plan.runs, columns, self, inclusive, quanta}, self, inclusive, quanta};
}

void simulated_history_clear(SimulatedHistory *history) {
    for (uint32_t column = 0; column < history->matrix.columns; column++) {
        g_free(history->self[column]);
        g_free(history->inclusive[column]);
    }
    g_free((void *)history->self);
    g_free((void *)history->inclusive);
    g_free(history->quanta);
}
