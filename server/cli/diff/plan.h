/* How two commands are recorded: in which order, how fast and how often. These are pure functions,
 * and none is told the difference between the sides. Stopping when a result looks significant would
 * raise the rate of false alarms. */
#pragma once

enum {
    WARM_UP_FREQUENCY = 999,
    FEWEST_RUNS = 2, /* a side, whatever the time: with one there is no test */
    PILOT_RUNS = 4,  /* their noise decides the number of runs */
    /* A pilot that is quiet by luck must not be all that the test sees. */
    FEWEST_PLANNED_RUNS = 8,
    MOST_PLANNED_RUNS = 50,
};

typedef enum {
    SIDE_BASE,
    SIDE_CANDIDATE,
    SIDE_COUNT,
} SideIndex;

static inline const char *side_name(SideIndex side) {
    return side == SIDE_BASE ? "base" : "candidate";
}

/* The side of each run, counted from 0: ABBA BAAB BAAB ABBA and so on, which is the Thue-Morse
 * sequence. Every four runs cancel a steady drift, and every eight a curved one. */
SideIndex plan_side(unsigned run);

/* Samples a second for a run that takes this CPU time. `threshold` is a fraction of the total, and
 * `kernel_limit` is kernel.perf_event_max_sample_rate. */
unsigned plan_frequency(double cpu_seconds, double threshold, unsigned kernel_limit);

/* The frequency to try after samples were lost; the same one if it can go no lower. */
unsigned plan_lower_frequency(unsigned frequency);

/* The runs a side, from the pilot's Gate and the number that there is time for. */
unsigned plan_runs(unsigned runs_needed, unsigned total_runs_needed, unsigned affordable);
