/* A comparison's link to the dashboard. Its query is one that the `diff` route takes too, and gives
 * the same verdict whatever is uploaded later. */
#pragma once

#include "server/api/common/selection.h"

/* Sets the reply's `url`. If the request came from such a link and runs have gone since, this also
 * adds a note. */
void diff_add_link(json_t *diff, const Request *request, const Selected *selected);

/* The request's parameters that select and filter series, without the times, the event and the
 * gate's. Each has an & after it. The caller frees the result. */
char *series_link_query(const Request *request);

/* The same for its `match` parameters alone, as `base.match`. */
char *matches_for_baseline(const Request *request);
