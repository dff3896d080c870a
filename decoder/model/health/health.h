/* What can be said of any finished profile: how much of it has names, and how much whole stacks. */
#pragma once

#include "decoder/model/health/warnings.h"

/* Counts each module's samples, and warns of missing symbols and cut stacks. With `is_perf_data`,
 * every name and stack was made here, so a symbol file can help any module. */
void profile_check_health(Profile *profile, bool is_perf_data);
