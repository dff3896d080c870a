/* Names the bare addresses in the dictionaries that a query reads, from the files that there are
 * now. A file that fails leaves only its own addresses without names. */
#pragma once

#include "server/worker/context.h"
#include "storage/series/plan.h"

/* What all of a server's queries share. */
typedef struct Namer Namer;

/* Borrows `context`. A query may take `query_seconds`. */
Namer *namer_new(const DecodeContext *context, uint64_t query_seconds);
void namer_free(Namer *namer);

/* One query's. It runs at most one worker at a time, until the plan's deadline. */
typedef struct Naming Naming;

/* Both must outlive the result. */
Naming *naming_new(Namer *namer, const SeriesPlan *plan);
void naming_free(Naming *self);

/* For SeriesView.name_locations. */
bool naming_apply(Naming *self, Profile *dictionary, GError **error);
