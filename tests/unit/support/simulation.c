#include "tests/unit/support/simulation.h"

#include <math.h>

enum {
    PARTS = 10,
    SHARED = 12
};

Simulated *simulated_new(void) {
    Simulated *program = g_new0(Simulated, 1);
    program->names = g_ptr_array_new_with_free_func(g_free);
    program->path_of_stack = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    program->column_of_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(program->names, g_strdup(""));
    vec_push(&program->paths, (Path){0});
    return program;
}

void simulated_free(Simulated *program) {
    vec_clear(&program->paths);
    g_hash_table_unref(program->path_of_stack);
    g_hash_table_unref(program->column_of_name);
    g_ptr_array_unref(program->names);
    g_free(program);
}

uint32_t simulated_column(Simulated *program, const char *name) {
    uint32_t column = GPOINTER_TO_UINT(g_hash_table_lookup(program->column_of_name, name));
    if (column)
        return column;
    column = program->names->len;
    g_ptr_array_add(program->names, g_strdup(name));
    g_hash_table_insert(program->column_of_name, program->names->pdata[column],
                        GUINT_TO_POINTER(column)); /* NOLINT(performance-no-int-to-ptr) */
    return column;
}

Path *simulated_path(Simulated *program, const char *stack) {
    uint32_t path = GPOINTER_TO_UINT(g_hash_table_lookup(program->path_of_stack, stack));
    if (!path) {
        const char *last = strrchr(stack, ';');
        g_autofree char *callers = last ? g_strndup(stack, last - stack) : NULL;
        const Path *caller = last ? simulated_path(program, callers) : program->paths.at;
        Path added = {(uint32_t)(caller - program->paths.at),
                      simulated_column(program, last ? last + 1 : stack)};
        path = vec_push(&program->paths, added);
        g_hash_table_insert(program->path_of_stack, g_strdup(stack),
                            GUINT_TO_POINTER(path)); /* NOLINT(performance-no-int-to-ptr) */
    }
    return &program->paths.at[path];
}

Simulated *simulated_zipf(unsigned functions, double samples) {
    Simulated *program = simulated_new();
    double sum = 0;
    for (unsigned rank = 0; rank < functions; rank++)
        sum += 1.0 / (rank + 2);
    for (unsigned rank = 0; rank < functions; rank++) {
        unsigned callers = rank < SHARED ? PARTS : 1;
        for (unsigned i = 0; i < callers; i++) {
            g_autofree char *stack = g_strdup_printf("main;part%u;f%u", (rank + i) % PARTS, rank);
            Path *path = simulated_path(program, stack);
            path->before = path->after = samples / sum / (rank + 2) / callers;
        }
    }
    return program;
}

void simulated_slow_down(Simulated *program, const char *name, double factor) {
    uint32_t column = simulated_column(program, name);
    Path *paths = program->paths.at;
    for (uint32_t i = 1; i < program->paths.count; i++) {
        uint32_t at = i;
        while (at && paths[at].column != column)
            at = paths[at].parent;
        paths[i].after *= at ? factor : 1;
    }
}

double random_normal(GRand *random) {
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

double random_count(GRand *random, Counting counting, double mean) {
    if (counting != COUNT_POISSON || mean == 0)
        return floor(mean + g_rand_double(random));
    if (mean > 30)
        return MAX(round(mean + sqrt(mean) * random_normal(random)), 0);
    unsigned count = 0;
    for (double product = 1, limit = exp(-mean); (product *= g_rand_double(random)) > limit;)
        count++;
    return count;
}

static void add_cells(Runs *runs, const double *values, uint32_t columns, bool are_counts) {
    Run run = {runs->count, 1};
    for (uint32_t column = 0; column < columns; column++)
        if (values[column] > 0)
            vec_push(&run.cells,
                     (Cell){column, are_counts ? (float)values[column] : 1, values[column]});
    vec_push(runs, run);
}

void experiment_add_run(Experiment *experiment, const Simulated *program, bool is_candidate,
                        const double *values, bool are_counts) {
    const Path *paths = program->paths.at;
    uint32_t columns = experiment->columns = program->names->len;
    g_autofree double *self = g_new0(double, columns), *inclusive = g_new0(double, columns);
    g_autofree uint32_t *counted = g_new0(uint32_t, columns);
    vec_extend(&experiment->paths, program->paths.count);
    for (uint32_t i = 1; i < program->paths.count; i++) {
        Path *path = &experiment->paths.at[i];
        path->parent = paths[i].parent;
        path->column = paths[i].column;
        *(is_candidate ? &path->after : &path->before) += values[i];
        self[path->column] += values[i];
        inclusive[TOTAL_COLUMN] = self[TOTAL_COLUMN] += values[i];
        for (uint32_t at = i; at && values[i] > 0; at = paths[at].parent) {
            inclusive[paths[at].column] += counted[paths[at].column] == i ? 0 : values[i];
            counted[paths[at].column] = i;
        }
    }
    Build *build = is_candidate ? &experiment->candidate : &experiment->base;
    add_cells(&build->self, self, columns, are_counts);
    add_cells(&build->inclusive, inclusive, columns, are_counts);
}

void experiment_finish(Experiment *experiment) {
    for (uint32_t i = 0; i < experiment->paths.count; i++) {
        experiment->paths.at[i].before /= experiment->base.self.count;
        experiment->paths.at[i].after /= experiment->candidate.self.count;
    }
}

Experiment simulated_experiment(const Simulated *program, const Conditions *conditions,
                                GRand *random) {
    Experiment experiment = {0};
    uint32_t columns = program->names->len;
    g_autofree double *noises = g_new0(double, columns), *factors = g_new0(double, columns),
                      *values = g_new0(double, program->paths.count);
    for (uint32_t column = 0; column < columns; column++)
        noises[column] = conditions->own * exp(conditions->unevenness * random_normal(random));
    for (unsigned run = 0; run < conditions->base_runs + conditions->runs; run++) {
        bool is_candidate = run >= conditions->base_runs;
        double common = conditions->machine * random_normal(random);
        for (uint32_t column = 0; column < columns; column++) {
            double noise = noises[column] * (is_candidate ? 1 + conditions->noisier : 1) *
                           (g_rand_double(random) < conditions->outliers ? 10 : 1);
            factors[column] = exp(common + noise * random_normal(random) - noise * noise / 2);
        }
        for (uint32_t i = 1; i < program->paths.count; i++) {
            const Path *path = &program->paths.at[i];
            values[i] =
                random_count(random, conditions->counting,
                             (is_candidate ? path->after : path->before) * factors[path->column]);
        }
        experiment_add_run(&experiment, program, is_candidate, values,
                           conditions->counting != COUNT_BYTES);
    }
    experiment_finish(&experiment);
    return experiment;
}

const Change *change_in(const Changes *changes, uint32_t column) {
    for (uint32_t i = 0; i < changes->count; i++)
        if (changes->at[i].column == column)
            return &changes->at[i];
    return NULL;
}

static bool is_finding(const Change *change) {
    g_assert_true(isfinite(change->low) && isfinite(change->high) && isfinite(change->detectable));
    double raw = change->raw_is_ignored ? change->change : change->after - change->before;
    g_assert_cmpfloat(change->low, <=, MIN(change->change, raw));
    g_assert_cmpfloat(change->high, >=, MAX(change->change, raw));
    if (change->verdict != VERDICT_MOVED) {
        g_assert_cmpint(change->low > 0, ==, change->verdict == VERDICT_INCREASE);
        g_assert_cmpint(change->high < 0, ==, change->verdict == VERDICT_DECREASE);
    }
    return change->verdict != VERDICT_NOISE;
}

unsigned count_findings(const Judgement *judgement) {
    unsigned count = is_finding(&judgement->total);
    for (uint32_t i = 0; i < judgement->rows.count; i++) {
        const Change *row = &judgement->rows.at[i];
        count += is_finding(row);
        g_assert_true(!row->cause || change_in(&judgement->callers, row->cause));
    }
    for (uint32_t i = 0; i < judgement->callers.count; i++) {
        g_assert_true(is_change(judgement->callers.at[i].verdict));
        count += is_finding(&judgement->callers.at[i]);
    }
    return count;
}
