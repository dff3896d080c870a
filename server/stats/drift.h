/* How far apart two sides' means can be by drift alone, where the runs are batches of time.
 * docs/reference/comparing-series.md gives the method. */
#pragma once

#include "server/query/matrix.h"
#include "server/stats/drift_models.h"
#include "server/stats/relative_error.h"

/* The runs are the models' batches. `errors` has what the sides' processes add, and gets the sum.
 * With `learns_offsets`, the sides are different processes, too few to show how processes differ;
 * the functions' differences between the sides then stand in for that. */
void add_drift_errors(const Experiment *experiment, const DriftModels *models, bool learns_offsets,
                      ColumnErrors *errors);
