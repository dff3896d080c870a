/* Totals by function, or by anything else that a sample has. */
#pragma once

#include "server/query/query.h"

typedef struct TopRow {
    const char *name, *module;       /* `module` is NULL unless the rows are functions */
    uint64_t samples, self, latency; /* of the samples that end here */
    uint64_t total;                  /* of the stacks that pass through, each counted once */
    const struct TopRow *divisor;    /* set by top_divide; NULL if there is no such row */
} TopRow;

typedef struct Top {
    Coverage coverage;
    bool has_modules;
    Names names;
    Vec(TopRow) rows; /* by `self`, descending */
} Top;

/* `by` is one of the API's groupings. */
Top *top_build(Selection *selection, const Query *query, const char *by, GError **error);

/* Links each row to the same row of another event, which must outlive `top`. */
void top_divide(Top *top, const Top *divisor);

void top_free(Top *top);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Top, top_free)
