/* Scans series for lasting changes, in equal intervals of their range. */
#pragma once

#include "server/export/changes_json.h"
#include "server/series/selection.h"

/* `twin` is another selection of the same series, for the baselines of comparisons. `query` has the
 * parameters that select and filter them, but not the times, with an & after each. */
json_t *series_changes_to_json(SeriesSelection *selection, SeriesSelection *twin, const char *base_url,
                               const char *query, ChangesOptions options, GError **error);
