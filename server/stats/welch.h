/* Welch's t-test, which compares two means without assuming equal variances. */
#pragma once

typedef struct {
    unsigned count;
    double mean, variance; /* of one observation */
} Summary;

typedef struct {
    double difference, standard_error, freedom;
    double p; /* two-sided */
} Welch;

/* Each side needs two observations or more. */
Welch welch_test(Summary before, Summary after);

/* Student's test, which takes the two variances to be equal. */
Welch pooled_test(Summary before, Summary after);

/* Half the width of the interval that misses the true difference with probability `alpha`. */
double welch_margin(const Welch *test, double alpha);
