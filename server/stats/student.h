/* Student's t distribution. */
#pragma once

/* The chance that t is further from 0 than this. */
double student_tail(double t, double freedom);

/* The t whose `student_tail` is `level`. */
double student_critical(double level, double freedom);
