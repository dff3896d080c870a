/* Every family's weight in each profile of a history, from stored totals. */
#pragma once

#include "storage/catalog/history.h"

/* By column, and then by point. Column 0 is the whole profile's weight, and has no name. */
typedef struct {
    Vec(const char *) names;
    Vec(float *) self, total;
    uint32_t left_out; /* the lightest families, for which there was no room */
    GStringChunk *strings;
} HistoryWeights;

/* Fills zeroed weights with at most `most_families`. Clear them whatever the result. */
bool history_weights(Snapshot *snapshot, const TrendPoints *points, uint32_t most_families,
                     HistoryWeights *weights, GError **error);
void history_weights_clear(HistoryWeights *weights);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HistoryWeights, history_weights_clear)
