/* A comparison's link to the dashboard. Its query is one that the `diff` route takes too, and gives
 * the same verdict whatever is uploaded later. */
#pragma once

#include "server/api/common/selection.h"

/* Sets the reply's `url`. If the request came from such a link and runs have gone since, this also
 * adds a note. */
void diff_add_link(json_t *diff, const Request *request, const Selected *selected);
