/* A run's size is a robust mean of the heavy functions' values over their levels. Levels and sizes
 * depend on each other, so they are fitted in turns. The largest steps enter the levels first: a
 * step that is left in the sizes shows as smaller, opposite steps in all the other functions. */
#include "server/stats/steps_sizes.h"

#include <math.h>

#include "server/stats/steps_search.h"

#define LEVEL_OF_A_REFERENCE 1e-3
#define NEXT_ROUND 0.6
#define OUTLYING_DEVIATIONS 3.5
#define SAMPLES_NEVER_MISSED 8.0

enum {
    MOST_REFERENCES = 64,
    MOST_ROUNDS = 8,
    TURNS = 3,
    DOUBTED_REFERENCES = 15,
};

typedef struct {
    const float *values;
    double share, precision; /* the inverse of its relative variance */
    double *levels;          /* by run */
    Steps steps;
} Reference;

typedef struct {
    const RunMatrix *matrix;
    Vec(Reference) references; /* heaviest first */
    double *sizes;
    Track track;
} Sizer;

static int by_share_descending(const void *left, const void *right) {
    return ORDER(((const Reference *)right)->share, ((const Reference *)left)->share);
}

static void choose_references(Sizer *self) {
    const RunMatrix *matrix = self->matrix;
    for (uint32_t column = TOTAL_COLUMN + 1; column < matrix->columns; column++) {
        Reference reference = {matrix->self[column]};
        for (unsigned run = 0; run < matrix->runs; run++)
            reference.share += reference.values[run] / matrix->self[TOTAL_COLUMN][run];
        if (reference.share > 0)
            vec_push(&self->references, reference);
    }
    vec_sort(&self->references, by_share_descending);
    self->references.count = MIN(self->references.count, MOST_REFERENCES);
    for (uint32_t i = 0; i < self->references.count; i++)
        self->references.at[i].levels = g_new(double, matrix->runs);
}

/* No function weighs more than the third, so none can outvote the rest. */
static void weigh_references(Sizer *self) {
    double highest[3] = {0};
    for (uint32_t i = 0; i < self->references.count; i++) {
        Reference *reference = &self->references.at[i];
        track_load(&self->track, reference->values, NULL);
        Spread spread = track_spread(&self->track);
        double variance = MAX(spread.variance, spread.per_sample * spread.per_sample / 4);
        double precision = reference->precision = spread.mean * spread.mean / variance;
        for (size_t rank = 0; rank < G_N_ELEMENTS(highest); rank++) {
            double lower = MIN(precision, highest[rank]);
            highest[rank] = MAX(precision, highest[rank]);
            precision = lower;
        }
    }
    double most = highest[CLAMP(self->references.count, 1, G_N_ELEMENTS(highest)) - 1];
    for (uint32_t i = 0; i < self->references.count; i++)
        self->references.at[i].precision = MIN(self->references.at[i].precision, most);
}

/* A function that a run could not have missed by chance has another name there, or is gone. Its
 * level in that run is 0, and it says nothing of the size. */
static void fit_level(const Sizer *self, Reference *reference, unsigned first, unsigned end) {
    const double *sizes = self->sizes, *quanta = self->matrix->quanta;
    double sum = 0, size_where_seen = 0, size = 0;
    for (unsigned run = first; run < end; run++) {
        sum += reference->values[run];
        size_where_seen += reference->values[run] > 0 ? sizes[run] : 0;
    }
    for (unsigned run = first; run < end; run++) {
        bool counts = reference->values[run] > 0 ||
                      sum * sizes[run] < SAMPLES_NEVER_MISSED * quanta[run] * size_where_seen;
        reference->levels[run] = counts;
        size += counts ? sizes[run] : 0;
    }
    for (unsigned run = first; run < end && size > 0; run++)
        reference->levels[run] *= sum / size;
}

static void fit_levels(const Sizer *self, Reference *reference) {
    unsigned first = 0;
    for (uint32_t i = 0; i < reference->steps.count; i++) {
        fit_level(self, reference, first, reference->steps.at[i].split.at);
        first = reference->steps.at[i].split.at;
    }
    fit_level(self, reference, first, self->matrix->runs);
}

typedef struct {
    double ratio, precision;
} Vote;

static int by_ratio(const void *left, const void *right) {
    return ORDER(((const Vote *)left)->ratio, ((const Vote *)right)->ratio);
}

/* The mean of the votes near the median. It is 0 if the run has too few samples to tell. */
static double size_of(const Sizer *self, unsigned run) {
    Vote votes[MOST_REFERENCES];
    unsigned count = 0;
    double all = 0, below = 0, median = 0, sum = 0, mass = 0;
    for (uint32_t i = 0; i < self->references.count; i++) {
        const Reference *each = &self->references.at[i];
        if (each->levels[run] > 0) {
            votes[count++] = (Vote){each->values[run] / each->levels[run], each->precision};
            all += each->precision;
        }
    }
    qsort(votes, count, sizeof *votes, by_ratio);
    for (unsigned i = 0; i < count && below < all / 2; i++) {
        below += votes[i].precision;
        median = votes[i].ratio;
    }
    double coarseness = self->matrix->quanta[run] / self->sizes[run] / self->track.quantum;
    double limit = pow(OUTLYING_DEVIATIONS * median, 2) * MAX(coarseness, 1);
    for (unsigned i = 0; i < count; i++) {
        if (pow(votes[i].ratio - median, 2) * votes[i].precision <= limit) {
            sum += votes[i].ratio * votes[i].precision;
            mass += votes[i].precision;
        }
    }
    return median > 0 ? sum / mass : 0;
}

static void fit_sizes(Sizer *self) {
    for (int turn = 0; turn < TURNS; turn++) {
        for (uint32_t i = 0; i < self->references.count; i++)
            fit_levels(self, &self->references.at[i]);
        for (unsigned run = 0; run < self->matrix->runs; run++) {
            double size = size_of(self, run);
            self->sizes[run] = size > 0 ? size : self->sizes[run];
        }
    }
}

static double mean_of(const float *values, unsigned first, unsigned end) {
    double sum = 0;
    for (unsigned run = first; run < end; run++)
        sum += values[run];
    return sum / (end - first);
}

static double relative_difference(double a, double b) {
    return a != b ? fabs(a - b) / MAX(a, b) : 0;
}

/* From 0 to 1. A step that the raw values lack may be in the sizes alone, so it comes late. */
static double extent_of(const Reference *reference, const Step *step) {
    double net = relative_difference(step->before, step->after);
    double raw = relative_difference(mean_of(reference->values, step->split.first, step->split.at),
                                     mean_of(reference->values, step->split.at, step->split.end));
    return CLAMP(raw, net / 4, net);
}

static double median_of(Vote *votes, unsigned count) {
    qsort(votes, count, sizeof *votes, by_ratio);
    return votes[count / 2].ratio;
}

/* The figures are lessened by what chance gives, so that independent runs seldom pay for them. */
static Doubt doubt_of_references(Sizer *self, double level) {
    Vote correlations[DOUBTED_REFERENCES], moves[DOUBTED_REFERENCES];
    unsigned count = MIN(self->references.count, DOUBTED_REFERENCES), drifting = 0;
    if (!count)
        return (Doubt){level};
    for (unsigned i = 0; i < count; i++) {
        track_load(&self->track, self->references.at[i].values, NULL);
        correlations[i] = (Vote){track_correlation(&self->track)};
        track_drop_spikes(&self->track);
        Split split = track_best_split(&self->track);
        moves[i] = (Vote){split.at ? split_move(&self->track, split) : 0};
        drifting += split_shows_drift(&self->track, split);
    }
    return (Doubt){level, median_of(correlations, count) - 1.5 / sqrt(count * self->matrix->runs),
                   CLAMP((drifting - 1.0) * 4 / count, 0, 1), median_of(moves, count)};
}

/* Finds the references' steps afresh, and keeps those that earlier rounds admitted and the largest
 * of the rest. Returns the least extent that is admitted now. */
static double admit_steps(Sizer *self, double admitted) {
    double largest = 0;
    Doubt doubt = doubt_of_references(self, LEVEL_OF_A_REFERENCE);
    for (uint32_t i = 0; i < self->references.count; i++) {
        Reference *each = &self->references.at[i];
        each->steps.count = 0;
        track_load(&self->track, each->values, NULL);
        track_find_steps(&self->track, doubt, &each->steps);
        for (uint32_t k = 0; k < each->steps.count; k++) {
            double extent = extent_of(each, &each->steps.at[k]);
            largest = extent < admitted ? MAX(largest, extent) : largest;
        }
    }
    for (uint32_t i = 0; i < self->references.count; i++) {
        Reference *each = &self->references.at[i];
        uint32_t kept = 0;
        for (uint32_t k = 0; k < each->steps.count; k++)
            if (extent_of(each, &each->steps.at[k]) >= NEXT_ROUND * largest)
                each->steps.at[kept++] = each->steps.at[k];
        each->steps.count = kept;
    }
    return NEXT_ROUND * largest;
}

SizeFactors size_factors_over_time(const RunMatrix *matrix) {
    Sizer self = {matrix, .sizes = g_new(double, matrix->runs)};
    const float *totals = matrix->self[TOTAL_COLUMN];
    double mean_total = mean_of(totals, 0, matrix->runs), admitted = INFINITY;
    for (unsigned run = 0; run < matrix->runs; run++)
        self.sizes[run] = totals[run] / mean_total;
    self.track = track_new(matrix->runs, self.sizes, matrix->quanta);
    choose_references(&self);
    weigh_references(&self);
    fit_sizes(&self);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        admitted = admit_steps(&self, admitted);
        if (admitted <= 0)
            break;
        fit_sizes(&self);
    }
    SizeFactors factors = {self.sizes, doubt_of_references(&self, 0)};
    for (uint32_t i = 0; i < self.references.count; i++) {
        g_free(self.references.at[i].levels);
        vec_clear(&self.references.at[i].steps);
    }
    vec_clear(&self.references);
    track_clear(&self.track);
    return factors;
}
