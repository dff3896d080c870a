#include "server/cli/diff/plan.h"

#include <glib.h>
#include <math.h>

/* Frequencies are one below a multiple of the step, out of step with timers at round rates. */
enum {
    FREQUENCY_STEP = 100,
    LOWEST_FREQUENCY = 99,
    HIGHEST_FREQUENCY = 9999, /* 160 MB of stack dumps a second, for each busy CPU */
};

SideIndex plan_side(unsigned run) {
    return __builtin_parity(run) ? SIDE_CANDIDATE : SIDE_BASE;
}

static unsigned usable_frequency(double wanted) {
    double steps = ceil(CLAMP(wanted, LOWEST_FREQUENCY, HIGHEST_FREQUENCY) / FREQUENCY_STEP);
    return (unsigned)steps * FREQUENCY_STEP - 1;
}

/* With 4 / threshold^2 samples, counting noise in a function that is a quarter of the work is a
 * quarter of the threshold in each run. Near its limit the kernel pauses sampling. */
unsigned plan_frequency(double cpu_seconds, double threshold, unsigned kernel_limit) {
    double divisor = threshold * threshold * cpu_seconds;
    unsigned frequency = usable_frequency(divisor > 0 ? 4 / divisor : HIGHEST_FREQUENCY);
    return MIN(frequency, MAX(kernel_limit / 2, 2) - 1);
}

unsigned plan_lower_frequency(unsigned frequency) {
    return MIN(frequency, usable_frequency(frequency / 2.0));
}

unsigned plan_runs(unsigned runs_needed, unsigned total_runs_needed, unsigned affordable) {
    unsigned most = MIN(affordable, MOST_PLANNED_RUNS);
    unsigned wanted = runs_needed ? MAX(runs_needed, FEWEST_PLANNED_RUNS) : most;
    /* The total carries all of the machine's noise, and is often out of reach. */
    if (total_runs_needed <= most)
        wanted = MAX(wanted, total_runs_needed);
    wanted += wanted % 2; /* whole groups of ABBA */
    return MAX(MIN(wanted, most), FEWEST_RUNS);
}
