#include "server/stats/change.h"

#include <math.h>

#include "server/stats/student.h"

#define FOUR_IN_FIVE 0.8416 /* that quantile of the normal distribution */

/* A rise adds noise of its own, so this solves d = t * sqrt(variance + slope * d). */
static double detectable(double critical, double freedom, double variance, double slope) {
    double t = critical + FOUR_IN_FIVE * sqrt(1 + critical * critical / (2 * freedom));
    double half = t * t * slope / 2;
    return half + sqrt(half * half + t * t * variance);
}

void change_decide(Change *change, double level, unsigned runs) {
    double critical = student_critical(level, change->freedom);
    double raw = change->after - change->before, raw_margin = critical * change->raw_error;
    change->level = level;
    change->margin = critical * change->standard_error;
    change->low = MIN(change->change - change->margin, raw - raw_margin);
    change->high = MAX(change->change + change->margin, raw + raw_margin);
    change->verdict =
        change->low > 0 ? VERDICT_INCREASE : (change->high < 0 ? VERDICT_DECREASE : VERDICT_NOISE);
    change->detectable = detectable(critical, change->freedom, pow(change->standard_error, 2),
                                    change->variance_slope / runs);
}

double change_detectable_with(const Change *change, unsigned base_runs, unsigned runs,
                              unsigned wanted) {
    double of_one_run = pow(change->standard_error, 2) / (1.0 / base_runs + 1.0 / runs);
    double freedom = MAX(change->freedom - base_runs - runs, -2) + 2.0 * wanted;
    return detectable(student_critical(change->level, freedom), freedom, 2 * of_one_run / wanted,
                      change->variance_slope / wanted);
}
