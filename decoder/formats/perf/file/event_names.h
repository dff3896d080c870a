#pragma once

#include "decoder/formats/perf/file/features.h"

/* Gives the profile's events their names, units and periods. An event that the recording does not
 * name gets the name that perf would derive from its attribute. */
void describe_events(const Attrs *attrs, const Features *features, Profile *profile);
