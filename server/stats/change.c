#include "server/stats/change.h"

#include <math.h>

#include "server/stats/student.h"

/* The normal distribution's 86%, which comes to four in five when the error is itself an estimate.
 */
#define FOUR_IN_FIVE 1.08

/* For `runs` of the candidate, with `shrink` times the variances. A rise adds noise of its own, so
 * this solves d = t * sqrt(variance + slope * d). */
static double detectable(const Change *change, double critical, double freedom, double shrink,
                         unsigned runs) {
    double t = critical + FOUR_IN_FIVE * sqrt(1 + critical * critical / (2 * freedom));
    double half = t * t * change->variance_slope / runs / 2;
    double own = half + sqrt(half * half + shrink * pow(t * change->standard_error, 2));
    double raw = FOUR_IN_FIVE * sqrt(shrink) * change->raw_error / (1 - change->raw_part);
    return MAX(own, raw);
}

void change_decide(Change *change, double level, unsigned runs) {
    double critical = student_critical(level, change->freedom);
    double raw = change->raw_is_ignored ? change->change : change->after - change->before;
    double required = change->raw_part * change->change;
    double raw_margin = change->raw_is_tested ? critical * change->raw_error : 0;
    /* If too little of the change shows without the size factors, the interval reaches past 0. */
    double shortfall =
        !change->raw_is_tested && (raw - required) * required <= 0 ? raw - required : raw;
    change->level = level;
    change->margin = critical * change->standard_error;
    change->low = MIN(change->change - change->margin, MIN(raw - raw_margin, shortfall));
    change->high = MAX(change->change + change->margin, MAX(raw + raw_margin, shortfall));
    change->verdict =
        change->low > 0 ? VERDICT_INCREASE : (change->high < 0 ? VERDICT_DECREASE : VERDICT_NOISE);
    change->detectable = detectable(change, critical, change->freedom, 1, runs);
}

double change_detectable_with(const Change *change, unsigned base_runs, unsigned runs,
                              unsigned wanted) {
    double freedom = MAX(change->freedom - base_runs - runs, -2) + 2.0 * wanted;
    return detectable(change, student_critical(change->level, freedom), freedom,
                      2.0 / wanted / (1.0 / base_runs + 1.0 / runs), wanted);
}
