/* Stacks that stop short of their root: how many there are, and why. */
#pragma once

#include "decoder/model/health/cut_advice.h"

/* As profile_truncated_location, but it remembers the cause until profile_check_stacks. */
uint32_t profile_cut_location(Profile *profile, Cut cut);

bool is_truncated_location(const Profile *profile, const Location *location);

/* Warns of cut and too deep stacks among `total` samples. `is_perf_data` is profile_check_health's.
 */
void profile_check_stacks(Profile *profile, uint64_t total, bool is_perf_data);
