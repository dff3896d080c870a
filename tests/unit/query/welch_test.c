/* The t-tests, against the critical values that any table of Student's t gives. */
#include "server/stats/welch.h"

#include <glib.h>
#include <math.h>

static const struct {
    unsigned freedom;
    double alpha, t; /* two-sided */
} table[] = {
    {1, 0.05, 12.706},   {1, 0.001, 636.619}, {2, 0.05, 4.303},   {2, 0.001, 31.599},
    {4, 0.05, 2.776},    {4, 0.01, 4.604},    {8, 0.05, 2.306},   {8, 0.001, 5.041},
    {10, 0.01, 3.169},   {18, 0.05, 2.101},   {30, 0.001, 3.646}, {120, 0.05, 1.980},
    {1000, 0.05, 1.962},
};

static void test_margins_match_the_table(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        Welch test = {.standard_error = 1, .freedom = table[i].freedom};
        g_assert_cmpfloat_with_epsilon(welch_margin(&test, table[i].alpha), table[i].t, 6e-4);
    }
}

static void test_p_matches_the_table(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        unsigned count = table[i].freedom + 1; /* with one steady side, the other's freedom holds */
        Welch test = welch_test((Summary){2, table[i].t, 0}, (Summary){count, 0, count});
        g_assert_cmpfloat_with_epsilon(test.freedom, table[i].freedom, 1e-9);
        g_assert_cmpfloat_with_epsilon(test.p / table[i].alpha, 1, 2e-3);
    }
}

/* With one degree of freedom t is Cauchy's distribution, which has a closed form. */
static void test_far_tail_and_centre(void) {
    for (int power = -3; power <= 8; power++) {
        double t = pow(10, power), p = 2 / G_PI * atan(1 / t);
        Welch test = welch_test((Summary){2, 0, 0}, (Summary){2, t, 2});
        g_assert_cmpfloat_with_epsilon(test.p / p, 1, 1e-9);
        if (t > 1)
            g_assert_cmpfloat_with_epsilon(welch_margin(&test, p) / t, 1, 1e-7);
    }
}

static void test_unequal_sides(void) {
    Summary before = {3, 10, 3}, after = {10, 16, 30};
    Welch welch = welch_test(before, after), pooled = pooled_test(before, after);
    g_assert_cmpfloat(welch.difference, ==, 6);
    g_assert_cmpfloat_with_epsilon(welch.standard_error, 2, 1e-12);
    g_assert_cmpfloat_with_epsilon(welch.freedom, 16 / (1.0 / 2 + 9.0 / 9), 1e-12);
    g_assert_cmpfloat_with_epsilon(pooled.standard_error, sqrt(276.0 / 11 * 13 / 30), 1e-12);
    g_assert_cmpfloat(pooled.freedom, ==, 11);
    g_assert_true(pooled.p > 0.05 && pooled.p < 0.1); /* t is 1.82, between 1.796 and 2.201 */
}

static void test_no_difference(void) {
    g_assert_cmpfloat(welch_test((Summary){3, 5, 1}, (Summary){3, 5, 2}).p, ==, 1);
    g_assert_cmpfloat(welch_test((Summary){3, 0, 0}, (Summary){3, 0, 0}).p, ==, 1);
    g_assert_cmpfloat(pooled_test((Summary){3, 0, 0}, (Summary){3, 0, 0}).p, ==, 1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/welch/margins-match-the-table", test_margins_match_the_table);
    g_test_add_func("/welch/p-matches-the-table", test_p_matches_the_table);
    g_test_add_func("/welch/far-tail-and-centre", test_far_tail_and_centre);
    g_test_add_func("/welch/unequal-sides", test_unequal_sides);
    g_test_add_func("/welch/no-difference", test_no_difference);
    return g_test_run();
}
