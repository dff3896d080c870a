/* How many of a finished profile's stacks stop short of their root, and why. */
#pragma once

#include "decoder/profile/profile.h"

/* Counts the cut stacks among `total` samples, and warns of them. Part of profile_check_health. */
void profile_check_stacks(Profile *profile, uint64_t total, bool named_here);
