#pragma once

#include "decoder/perf/counters.h"
#include "decoder/perf/features.h"

/* Adds `groups` to the profile's details, and warns where two copies of one event disagree. The
 * events must have their names. */
void describe_groups(const Features *features, const Attrs *attrs, const Counters *counters,
                     Profile *profile);
