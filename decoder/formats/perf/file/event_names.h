#pragma once

#include "decoder/formats/perf/file/features.h"

/* Gives the profile's events their names and units. Where the recording has no name, it gets the
 * one that perf would make up from its attribute. */
void describe_events(const Attrs *attrs, const Features *features, Profile *profile);
