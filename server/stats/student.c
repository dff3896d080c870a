#include "server/stats/student.h"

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

double student_tail(double t, double freedom) {
    double a = freedom / 2, b = 0.5, x = freedom / (freedom + t * t),
           rest = t * t / (freedom + t * t);
    if (!(x > 0) || !(rest > 0))
        return x > 0;
    double front = exp(log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * log(x) + b * log(rest));
    return x < (a + 1) / (a + b + 2) ? front * beta_fraction(a, b, x) / a
                                     : 1 - front * beta_fraction(b, a, rest) / b;
}

static double log_density(double t, double freedom) {
    return log_gamma((freedom + 1) / 2) - log_gamma(freedom / 2) - log(freedom * M_PI) / 2 -
           (freedom + 1) / 2 * log1p(t * t / freedom);
}

/* Newton's method on the logarithms, in which the tail is concave, so that it always converges. */
double student_critical(double level, double freedom) {
    double t = sqrt(-2 * log(level));
    for (int turn = 0; turn < 50; turn++) {
        double tail = student_tail(t, freedom);
        double step = log(tail / level) * tail / (2 * t * exp(log_density(t, freedom)));
        t *= exp(step);
        if (fabs(step) < 1e-7)
            break;
    }
    return t;
}
