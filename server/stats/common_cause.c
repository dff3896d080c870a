#include "server/stats/common_cause.h"

#include <math.h>

#include "server/stats/levels.h"
#include "server/stats/t_tests.h"

#define NEARLY_ALL 0.85

static bool explains_total(const Changes *changes, const Change *total) {
    for (uint32_t i = 0; i < changes->count; i++) {
        const Change *each = &changes->at[i];
        if (each->verdict == total->verdict &&
            (each->after - each->before) / total->change >= NEARLY_ALL)
            return true;
    }
    return false;
}

static bool holds_the_change(const Moments *caller, const Change *total) {
    double change = caller->candidate.mean - caller->base.mean;
    double of_rest = (total->change - change) / (total->before - caller->base.mean);
    return change / total->change >= NEARLY_ALL &&
           fabs(of_rest) * caller->base.mean <= fabs(change) / 3;
}

static Spread shares_of(const Runs *runs, uint32_t column) {
    g_autofree double *shares = g_new(double, runs->count);
    for (uint32_t i = 0; i < runs->count; i++)
        shares[i] =
            run_value(&runs->at[i], column) / MAX(run_value(&runs->at[i], TOTAL_COLUMN), DBL_MIN);
    return spread_of(shares, runs->count);
}

/* Runs that only got longer leave every share as it was. */
static bool share_changed(const Experiment *experiment, uint32_t column) {
    Moments shares = {shares_of(&experiment->base.inclusive, column),
                      shares_of(&experiment->candidate.inclusive, column)};
    Change change = plain_test(&shares, 1e-12);
    change_decide(&change, COMMON_LEVEL, experiment->candidate.self.count);
    return is_change(change.verdict);
}

void add_common_cause(const Experiment *experiment, const Moments *inclusive, const double *levels,
                      const Change *total, const Changes *rows, Changes *callers) {
    if (explains_total(rows, total) || explains_total(callers, total))
        return;
    double quantum = quantum_of(&experiment->base.self, &experiment->candidate.self, NULL);
    Change deepest = {.before = INFINITY};
    for (uint32_t column = 1; column < experiment->columns; column++) {
        double before = inclusive[column].base.mean;
        /* Of a chain of callers with one weight, the last has the highest level. */
        bool is_deeper = before < deepest.before ||
                         (before == deepest.before && levels[column] > levels[deepest.column]);
        if (!(levels[column] > 0) || !is_deeper || !holds_the_change(&inclusive[column], total))
            continue;
        Change caller = plain_test(&inclusive[column], quantum);
        caller.column = column;
        change_decide(&caller, FOLLOW_UP_LEVEL, experiment->candidate.self.count);
        if (caller.verdict == total->verdict && share_changed(experiment, column))
            deepest = caller;
    }
    for (uint32_t i = 0; i < callers->count; i++)
        if (callers->at[i].column == deepest.column)
            return;
    if (deepest.column)
        vec_push(callers, deepest);
}
