#pragma once

#include "decoder/formats/perf/file/features.h"
#include "decoder/formats/perf/replay/counters.h"

/* Adds `groups` to the profile's details, and warns where two copies of one event disagree. The
 * events must have their names. */
void describe_groups(const Features *features, const Attrs *attrs, const Counters *counters,
                     Profile *profile);
