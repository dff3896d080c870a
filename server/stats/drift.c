/* A hierarchical model on a grid. The program has a time scale, a usual size of drift and a usual
 * offset between processes, which its heavy functions show together. Each function's own size lies
 * around the usual one. Its error is averaged over the grid, by posterior probability. */
#include "server/stats/drift.h"

#include <math.h>

#include "server/stats/size_factors.h"

#define LEAST_DRIFT (0.002 * 0.002) /* a relative variance; each further size is twice as much */
#define LEAST_OFFSET (0.01 * 0.01)  /* likewise */
#define LENT_FREEDOM 4.0            /* of counting noise, as the guess at a function's own */
#define LEAST_DISPERSION 0.25       /* of counting noise, relative to Poisson's */
#define CHANGED_PART 0.1            /* of the functions, before the data are seen */
#define DENSITY_IF_CHANGED 0.5      /* of a relative difference */
#define FEWEST_SAMPLES 30.0         /* with fewer, counting noise hides any drift */
#define MOST_FREEDOM 60.0

enum {
    SIZES = 17,
    USUAL_SIZE = 9,   /* 4.5% */
    USUAL_LOAD = 13,  /* 18% */
    OFFSETS = 11,     /* the first is none */
    USUAL_OFFSET = 5, /* 4% */
    MOST_REFERENCES = 48,
};

/* One column, relative to its mean. */
typedef struct {
    uint32_t column;
    double differences[2][MOST_BATCHES - 1]; /* of neighbouring batches */
    unsigned batches[2];                     /* 0 for a side that lacks it */
    double contrast;
    double samples; /* in a batch whose exposure is 1 */
} Observed;

/* What a column's own batches say of each model. */
typedef struct {
    double likelihoods[TIME_SCALES][DRIFT_RATIOS]; /* the highest is 1 */
    double variances[TIME_SCALES][DRIFT_RATIOS];   /* of its contrast */
    double freedom;
    int least_ratio; /* that the least size of drift is for it; may lie outside the grid */
} Fit;

typedef struct {
    double at[TIME_SCALES][SIZES][OFFSETS];
} Grid;

typedef struct {
    const DriftModels *models;
    int offsets;
    double dispersion;
    double nearness[2 * DRIFT_RATIOS + 1]; /* by the distance of a function's size from the usual */
    Grid usual;                            /* the posterior */
} Drift;

static const Cell *cell_of(const Run *run, uint32_t column, uint32_t *next) {
    while (*next < run->cells.count && run->cells.at[*next].column < column)
        ++*next;
    return *next < run->cells.count && run->cells.at[*next].column == column ? &run->cells.at[*next]
                                                                             : NULL;
}

/* Reads ascending columns. */
typedef struct {
    const Runs *sides[2];
    const double *factors; /* may be NULL */
    uint32_t next[2][MOST_BATCHES];
} ColumnReader;

static Observed observe(ColumnReader *reader, uint32_t column) {
    Observed self = {column};
    double values[2][MOST_BATCHES] = {0}, means[2] = {0};
    const double *factor = reader->factors;
    for (int side = 0; side < 2; side++) {
        const Runs *runs = reader->sides[side];
        for (uint32_t i = 0; i < runs->count; i++) {
            const Cell *cell = cell_of(&runs->at[i], column, &reader->next[side][i]);
            values[side][i] = (cell ? cell->value : 0) / (factor ? *factor++ : 1);
            means[side] += values[side][i] / runs->count;
            self.samples += cell ? cell->samples : 0;
        }
    }
    double mean = (means[0] + means[1]) / 2;
    for (int side = 0; side < 2; side++) {
        self.batches[side] = means[side] > 0 ? reader->sides[side]->count : 0;
        for (unsigned i = 1; i < self.batches[side]; i++)
            self.differences[side][i - 1] =
                (values[side][i] - values[side][i - 1]) / sqrt(means[side] * mean);
    }
    self.contrast = mean > 0 ? (means[1] - means[0]) / mean : 0;
    self.samples /= reader->sides[0]->count + reader->sides[1]->count;
    return self;
}

typedef Vec(Observed) Columns;

static int by_samples_descending(const void *left, const void *right) {
    return ORDER(((const Observed *)right)->samples, ((const Observed *)left)->samples);
}

/* The functions that have enough samples, most first. */
static Columns observe_all(ColumnReader reader, uint32_t columns) {
    Columns all = {0};
    for (uint32_t column = TOTAL_COLUMN + 1; column < columns; column++) {
        Observed each = observe(&reader, column);
        if (each.samples * (reader.sides[0]->count + reader.sides[1]->count) >= FEWEST_SAMPLES)
            vec_push(&all, each);
    }
    vec_sort(&all, by_samples_descending);
    return all;
}

static unsigned differences_in(const Observed *column) {
    return MAX(column->batches[0], 1) + MAX(column->batches[1], 1) - 2;
}

static double squares_in(const DriftModel *model, const Observed *column) {
    return drift_model_squares(model, 0, column->differences[0], column->batches[0]) +
           drift_model_squares(model, 1, column->differences[1], column->batches[1]);
}

static int ascending(const void *left, const void *right) {
    return ORDER(*(const double *)left, *(const double *)right);
}

/* The median over the lighter half of the functions, in which drift shows least. */
static double dispersion_of(const DriftModels *models, const Columns *columns) {
    uint32_t first = columns->count / 2, count = columns->count - first;
    if (!count)
        return 1;
    g_autofree double *ratios = g_new(double, count);
    for (uint32_t i = 0; i < count; i++) {
        const Observed *each = &columns->at[first + i];
        ratios[i] =
            squares_in(&models->at[0][0], each) * each->samples / MAX(differences_in(each), 1);
    }
    qsort(ratios, count, sizeof *ratios, ascending);
    return MAX(ratios[count / 2], LEAST_DISPERSION);
}

static Fit fit_column(const Drift *self, const Observed *column) {
    double noise = self->dispersion / column->samples, highest = -INFINITY;
    Fit fit = {.freedom = LENT_FREEDOM + differences_in(column),
               .least_ratio = (int)lround(log2(LEAST_DRIFT / noise / LEAST_DRIFT_RATIO))};
    for (int scale = 0; scale < TIME_SCALES; scale++) {
        for (int ratio = 0; ratio < DRIFT_RATIOS; ratio++) {
            const DriftModel *model = &self->models->at[scale][ratio];
            double squares = LENT_FREEDOM * noise + squares_in(model, column);
            double deviance = fit.freedom * log(squares);
            for (int side = 0; side < 2; side++)
                deviance += column->batches[side] ? model->log_determinants[side] : 0;
            fit.likelihoods[scale][ratio] = -deviance / 2;
            fit.variances[scale][ratio] = squares / fit.freedom * model->contrast;
            highest = MAX(highest, -deviance / 2);
        }
    }
    for (int scale = 0; scale < TIME_SCALES; scale++)
        for (int ratio = 0; ratio < DRIFT_RATIOS; ratio++)
            fit.likelihoods[scale][ratio] = exp(fit.likelihoods[scale][ratio] - highest);
    return fit;
}

static double offset_variance(int offset) {
    return offset ? ldexp(LEAST_OFFSET, offset - 1) : 0;
}

/* By ratio, the prior of a function where the usual drift has that size. A size outside the grid
 * counts as its nearest end. */
static void prior_of_ratios(const Drift *self, const Fit *fit, int size, double *prior) {
    int usual = CLAMP(fit->least_ratio + size, 0, DRIFT_RATIOS - 1);
    double sum = 0;
    for (int ratio = 0; ratio < DRIFT_RATIOS; ratio++)
        sum += prior[ratio] = self->nearness[DRIFT_RATIOS + ratio - usual];
    for (int ratio = 0; ratio < DRIFT_RATIOS; ratio++)
        prior[ratio] /= sum;
}

/* Student's density with five degrees of freedom, unless the function has changed. */
static double density_of_contrast(double contrast, double variance) {
    double squared_scale = 0.6 * variance, base = 1 + contrast * contrast / (5 * squared_scale);
    return (1 - CHANGED_PART) * 0.3796 / (sqrt(squared_scale) * base * base * base) +
           CHANGED_PART * DENSITY_IF_CHANGED;
}

/* The likelihood of a column's batches and of its contrast, for each point of the grid. */
static Grid evidence_of(const Drift *self, const Observed *column, const Fit *fit,
                        double of_processes) {
    Grid evidence = {0};
    double priors[SIZES][DRIFT_RATIOS];
    for (int size = 0; size < SIZES; size++)
        prior_of_ratios(self, fit, size, priors[size]);
    for (int scale = 0; scale < TIME_SCALES; scale++) {
        for (int offset = 0; offset < self->offsets; offset++) {
            for (int ratio = 0; ratio < DRIFT_RATIOS; ratio++) {
                double variance =
                    fit->variances[scale][ratio] + offset_variance(offset) + of_processes;
                double likelihood = MAX(fit->likelihoods[scale][ratio], 1e-30) *
                                    density_of_contrast(column->contrast, variance);
                for (int size = 0; size < SIZES; size++)
                    evidence.at[scale][size][offset] += priors[size][ratio] * likelihood;
            }
        }
    }
    return evidence;
}

/* Multiplies by the evidence, or takes it out again. The highest of the result is 1. */
static void update(const Drift *self, Grid *posterior, const Grid *evidence, bool is_removed) {
    double highest = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int scale = 0; scale < TIME_SCALES; scale++) {
            for (int size = 0; size < SIZES; size++) {
                for (int offset = 0; offset < self->offsets; offset++) {
                    double *each = &posterior->at[scale][size][offset];
                    double factor = evidence->at[scale][size][offset];
                    if (pass)
                        *each = MAX(*each / highest, 1e-200);
                    else
                        *each *= is_removed ? 1 / factor : factor;
                    highest = pass ? highest : MAX(highest, *each);
                }
            }
        }
    }
}

static double peaked_at(int usual, int index) {
    return index < usual ? pow(1.4, index - usual) : pow(0.5, index - usual);
}

/* Short ranges can hardly show a slow drift, so the prior expects one. */
static Grid prior_grid(int offsets, int usual_size) {
    Grid prior = {0};
    for (int scale = 0; scale < TIME_SCALES; scale++)
        for (int size = 0; size < SIZES; size++)
            for (int offset = 0; offset < offsets; offset++)
                prior.at[scale][size][offset] =
                    pow(1.5, scale) * peaked_at(usual_size, size) * peaked_at(USUAL_OFFSET, offset);
    return prior;
}

/* The mean of the variance, and the degrees of freedom with which its logarithm is as uncertain. */
static RelativeError average_error(const Drift *self, const Grid *posterior, const Fit *fit) {
    double weights[TIME_SCALES][OFFSETS][DRIFT_RATIOS] = {0}, prior[DRIFT_RATIOS];
    for (int size = 0; size < SIZES; size++) {
        prior_of_ratios(self, fit, size, prior);
        for (int scale = 0; scale < TIME_SCALES; scale++)
            for (int offset = 0; offset < self->offsets; offset++)
                for (int ratio = 0; ratio < DRIFT_RATIOS; ratio++)
                    weights[scale][offset][ratio] +=
                        posterior->at[scale][size][offset] * prior[ratio];
    }
    double sum = 0, variances = 0, logs = 0, squares = 0;
    for (int scale = 0; scale < TIME_SCALES; scale++) {
        for (int offset = 0; offset < self->offsets; offset++) {
            for (int ratio = 0; ratio < DRIFT_RATIOS; ratio++) {
                double weight = weights[scale][offset][ratio] * fit->likelihoods[scale][ratio];
                double variance = fit->variances[scale][ratio] + offset_variance(offset);
                double logarithm = log(variance);
                sum += weight;
                variances += weight * variance;
                logs += weight * logarithm;
                squares += weight * logarithm * logarithm;
            }
        }
    }
    double spread = squares / sum - pow(logs / sum, 2);
    return (RelativeError){variances / sum, MIN(2 + 2 / MAX(spread, 1e-9), MOST_FREEDOM)};
}

static bool is_reference(const Columns *functions, uint32_t index) {
    const Observed *each = &functions->at[index];
    return index < MOST_REFERENCES && each->batches[0] && each->batches[1];
}

/* The chance that two draws from the reference, by weight, are the same function. */
static double concentration_of(const SizeFactors *factors) {
    double sum = 0;
    for (uint32_t column = 0; factors->precision > 0 && column < factors->columns; column++)
        sum += pow(factors->precisions[column] / factors->precision, 2);
    return sum;
}

/* A function in the size factors hides that part of its own noise. A reference of few functions
 * was also chosen for agreeing, which sets the others further apart. */
static RelativeError unhidden(RelativeError error, const SizeFactors *factors, double concentration,
                              uint32_t column) {
    double part = factors->precision > 0 ? factors->precisions[column] / factors->precision : 0;
    error.variance *= (1 + concentration) / pow(1 - MIN(part, 0.5), 2);
    return error;
}

static void add_functions(Drift *self, const Columns *functions, const SizeFactors *factors,
                          RelativeError *errors) {
    double concentration = concentration_of(factors);
    g_autofree Fit *fits = g_new(Fit, MOST_REFERENCES);
    g_autofree Grid *evidence = g_new(Grid, MOST_REFERENCES);
    for (uint32_t i = 0; i < MIN(functions->count, MOST_REFERENCES); i++) {
        const Observed *each = &functions->at[i];
        fits[i] = fit_column(self, each);
        evidence[i] = evidence_of(self, each, &fits[i], errors[each->column].variance);
        if (is_reference(functions, i))
            update(self, &self->usual, &evidence[i], false);
    }
    for (uint32_t i = 0; i < functions->count; i++) {
        uint32_t column = functions->at[i].column;
        Fit fit = i < MOST_REFERENCES ? fits[i] : fit_column(self, &functions->at[i]);
        Grid of_others = self->usual;
        if (is_reference(functions, i))
            update(self, &of_others, &evidence[i], true);
        errors[column] =
            relative_error_sum(errors[column], unhidden(average_error(self, &of_others, &fit),
                                                        factors, concentration, column));
    }
}

static void add_callers(const Drift *self, const Columns *callers, RelativeError *errors) {
    for (uint32_t i = 0; i < callers->count; i++) {
        Fit fit = fit_column(self, &callers->at[i]);
        RelativeError *error = &errors[callers->at[i].column];
        *error = relative_error_sum(*error, average_error(self, &self->usual, &fit));
    }
}

/* The load has no peers, so only its own batches say how it drifts. */
static void add_total(Drift self, const Experiment *experiment, RelativeError *error) {
    ColumnReader reader = {{&experiment->base.self, &experiment->candidate.self}};
    Observed total = observe(&reader, TOTAL_COLUMN);
    if (!(total.samples > 0))
        return;
    self.offsets = 1;
    Fit fit = fit_column(&self, &total);
    Grid prior = prior_grid(self.offsets, USUAL_LOAD);
    *error = relative_error_sum(*error, average_error(&self, &prior, &fit));
}

void add_drift_errors(const Experiment *experiment, const DriftModels *models, bool learns_offsets,
                      ColumnErrors *errors) {
    const Build *base = &experiment->base, *candidate = &experiment->candidate;
    uint32_t columns = experiment->columns;
    g_auto(SizeFactors) factors = size_factors_fit(&base->self, &candidate->self, columns, NULL);
    Columns functions =
        observe_all((ColumnReader){{&base->self, &candidate->self}, factors.factors}, columns);
    Columns callers = observe_all(
        (ColumnReader){{&base->inclusive, &candidate->inclusive}, factors.factors}, columns);
    Drift self = {models, learns_offsets ? OFFSETS : 1, dispersion_of(models, &functions)};
    self.usual = prior_grid(self.offsets, USUAL_SIZE);
    for (int distance = -DRIFT_RATIOS; distance <= DRIFT_RATIOS; distance++)
        self.nearness[DRIFT_RATIOS + distance] =
            exp(-distance * distance / 4.5) + 0.05 * pow(3, -abs(distance));
    add_total(self, experiment, &errors->self[TOTAL_COLUMN]);
    add_functions(&self, &functions, &factors, errors->self);
    add_callers(&self, &callers, errors->inclusive);
    vec_clear(&functions);
    vec_clear(&callers);
}
