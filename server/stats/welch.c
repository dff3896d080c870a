#include "server/stats/welch.h"

#include <math.h>

/* The continued fraction of the incomplete beta function, by Lentz's method. */
static double beta_fraction(double a, double b, double x) {
    const double tiny = 1e-300;
    double value = 1, upper = 1, lower = 0;
    for (int term = 1; term < 2000; term++) {
        int half = term / 2;
        double m = half;
        double numerator = term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                                    : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        lower = 1 + numerator * lower;
        upper = 1 + numerator / upper;
        lower = 1 / (fabs(lower) < tiny ? tiny : lower);
        upper = fabs(upper) < tiny ? tiny : upper;
        value *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-13)
            break;
    }
    return 1 / value;
}

static double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

/* The chance that Student's t is further from 0 than `t`. */
static double two_sided_tail(double t, double freedom) {
    double a = freedom / 2, b = 0.5, x = freedom / (freedom + t * t),
           rest = t * t / (freedom + t * t);
    if (!(x > 0) || !(rest > 0))
        return x > 0;
    double front = exp(log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * log(x) + b * log(rest));
    return x < (a + 1) / (a + b + 2) ? front * beta_fraction(a, b, x) / a
                                     : 1 - front * beta_fraction(b, a, rest) / b;
}

Welch welch_test(Summary before, Summary after) {
    double left = before.variance / before.count, right = after.variance / after.count;
    Welch test = {after.mean - before.mean, sqrt(left + right), 1, 1};
    if (!(test.standard_error > 0))
        return test;
    double share = left / (left + right);
    test.freedom =
        1 / (share * share / (before.count - 1) + (1 - share) * (1 - share) / (after.count - 1));
    test.p = two_sided_tail(test.difference / test.standard_error, test.freedom);
    return test;
}

Welch pooled_test(Summary before, Summary after) {
    double freedom = before.count + after.count - 2;
    double variance =
        ((before.count - 1) * before.variance + (after.count - 1) * after.variance) / freedom;
    Welch test = {after.mean - before.mean, sqrt(variance / before.count + variance / after.count),
                  freedom, 1};
    if (test.standard_error > 0)
        test.p = two_sided_tail(test.difference / test.standard_error, freedom);
    return test;
}

double welch_margin(const Welch *test, double alpha) {
    /* Bisects the logarithm, since with few runs and many functions t can be in the millions. */
    double low = 0, high = log(1e12);
    for (int step = 0; step < 32; step++) {
        double middle = (low + high) / 2;
        *(two_sided_tail(exp(middle), test->freedom) > alpha ? &low : &high) = middle;
    }
    return exp(high) * test->standard_error;
}
