/* Runs of an imaginary program, with the kinds of noise that real runs have. */
#pragma once

#include "server/stats/judge.h"

/* The paths' means are what a run is expected to have, in samples. */
typedef struct {
    Vec(Path) paths;
    GPtrArray *names; /* by column */
    GHashTable *path_of_stack, *column_of_name;
} Simulated;

Simulated *simulated_new(void);
void simulated_free(Simulated *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulated, simulated_free)

/* The path of a stack such as "main;parse", which is added if it is new. */
Path *simulated_path(Simulated *program, const char *stack);
uint32_t simulated_column(Simulated *program, const char *name);

/* `functions` of them, f0 the heaviest, whose weights fall as Zipf's law has it. They lie under
 * main and one of ten parts, part0 to part9, except the first twelve, which every part calls. With
 * 150, f0 is a ninth of the program and f20 a hundredth. */
Simulated *simulated_zipf(unsigned functions, double samples);

/* Multiplies the candidate's weight of every stack that has this function. */
void simulated_slow_down(Simulated *program, const char *name, double factor);

typedef enum {
    COUNT_POISSON,
    COUNT_TIMER, /* off by at most one */
    COUNT_BYTES, /* no counts: a function has one sample, whatever its weight */
} Counting;

/* Deviations are those of a logarithm. */
typedef struct {
    unsigned base_runs, runs;
    double machine;    /* common to a run */
    double own;        /* of a function in a run */
    double unevenness; /* of `own` among the functions */
    double outliers;   /* the chance that a function's noise in a run is ten times `own` */
    double noisier;    /* adds this many times `own` to the candidate's */
    Counting counting;
} Conditions;

Experiment simulated_experiment(const Simulated *program, const Conditions *conditions,
                                GRand *random);

/* For experiments with given runs. Add them, each with a value for every path, and then finish. */
void experiment_add_run(Experiment *experiment, const Simulated *program, bool is_candidate,
                        const double *values, bool are_counts);
void experiment_finish(Experiment *experiment);

double random_normal(GRand *random);
double random_count(GRand *random, Counting counting, double mean);

/* The row or caller of that column, or NULL. */
const Change *change_in(const Changes *changes, uint32_t column);

/* Counts the rows, callers and total that are not noise, and checks what every judgement promises.
 */
unsigned count_findings(const Judgement *judgement);
