/* Reports what is wrong with a recording, how much of it is affected, and how to fix it. */
#pragma once

#include "decoder/formats/perf/replay/recording.h"

/* Adds warnings to the profile. False, with the cause, if it has no samples. */
bool diagnose(const Recording *recording, GError **error);
