/* Student's t, against the critical values that any table gives. */
#include "server/stats/student.h"

#include <glib.h>
#include <math.h>

static const struct {
    unsigned freedom;
    double level, t; /* two-sided */
} table[] = {
    {1, 0.05, 12.706},   {1, 0.001, 636.619}, {2, 0.05, 4.303},   {2, 0.001, 31.599},
    {4, 0.05, 2.776},    {4, 0.01, 4.604},    {8, 0.05, 2.306},   {8, 0.001, 5.041},
    {10, 0.01, 3.169},   {18, 0.05, 2.101},   {30, 0.001, 3.646}, {120, 0.05, 1.980},
    {1000, 0.05, 1.962},
};

static void test_table(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        g_assert_cmpfloat_with_epsilon(student_critical(table[i].level, table[i].freedom),
                                       table[i].t, 6e-4);
        g_assert_cmpfloat_with_epsilon(student_tail(table[i].t, table[i].freedom) / table[i].level,
                                       1, 2e-3);
    }
}

/* With one degree of freedom t is Cauchy's distribution, which has a closed form. */
static void test_far_tail_and_centre(void) {
    for (int power = -3; power <= 12; power++) {
        double t = pow(10, power), level = 2 / G_PI * atan(1 / t);
        g_assert_cmpfloat_with_epsilon(student_tail(t, 1) / level, 1, 1e-9);
        g_assert_cmpfloat_with_epsilon(student_critical(level, 1) / t, 1, 1e-6);
    }
    g_assert_cmpfloat(student_tail(0, 5), ==, 1);
}

static void test_critical_inverts_the_tail(void) {
    for (int power = 1; power <= 14; power++) {
        for (int step = 0; step < 16; step++) {
            double level = pow(10, -power), freedom = pow(1.9, step);
            g_assert_cmpfloat_with_epsilon(
                student_tail(student_critical(level, freedom), freedom) / level, 1, 1e-5);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/student/table", test_table);
    g_test_add_func("/student/far-tail-and-centre", test_far_tail_and_centre);
    g_test_add_func("/student/critical-inverts-the-tail", test_critical_inverts_the_tail);
    return g_test_run();
}
