/* The tags that a query's samples have, with the weight of each key and value. */
#pragma once

#include "server/query/query.h"

typedef struct {
    const char *text;
    uint64_t samples, weight; /* of the samples that have it, each counted once */
} TagTotal;

typedef struct {
    TagTotal total;
    Vec(TagTotal) values; /* heaviest first */
} TagKey;

typedef struct {
    Coverage coverage;
    Names names;
    Vec(TagKey) keys; /* heaviest first */
} TagTotals;

TagTotals *tag_totals_build(Selection *selection, const Query *query, GError **error);
void tag_totals_free(TagTotals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TagTotals, tag_totals_free)
