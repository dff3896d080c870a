/* How many rows one profile may add to the database. Other uploads wait while they are written, and
 * a few kilobytes of input can describe millions. */
#pragma once

#include "decoder/model/profile.h"

enum {
    MAX_FUNCTION_TOTALS = 2500000, /* pairs of an event and a function in its stacks */
};

/* ERROR_TOO_LARGE if it has too many functions, threads, modules, warnings or labels, or their
 * names are too long together. */
bool check_row_limits(const Profile *profile, GError **error);

/* Sets ERROR_TOO_LARGE for a profile with more than MAX_FUNCTION_TOTALS. Always returns false. */
bool refuse_function_totals(const Profile *profile, GError **error);
