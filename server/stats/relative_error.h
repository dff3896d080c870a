/* Standard errors that come from a model of how runs depend on each other. */
#pragma once

#include <glib.h>

/* Of the difference between the sides' means, relative to the average of those means. */
typedef struct {
    double variance; /* 0 if the model has nothing to say */
    double freedom;
} RelativeError;

typedef struct {
    RelativeError *self, *inclusive; /* by column; self[TOTAL_COLUMN] is the total's */
} ColumnErrors;

static inline void column_errors_clear(ColumnErrors *errors) {
    g_free(errors->self);
    g_free(errors->inclusive);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ColumnErrors, column_errors_clear)

/* Of independent errors, with Satterthwaite's degrees of freedom. */
static inline RelativeError relative_error_sum(RelativeError a, RelativeError b) {
    if (!(a.variance > 0 && b.variance > 0))
        return a.variance > 0 ? a : b;
    double sum = a.variance + b.variance;
    return (RelativeError){
        sum,
        sum * sum / (a.variance * a.variance / a.freedom + b.variance * b.variance / b.freedom)};
}
