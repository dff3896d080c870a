#pragma once

#include "decoder/perf/features.h"

/* The event's recorded name or, where the recording has none, the one that perf would make up from
 * its attribute. The caller frees it. */
char *attr_display_name(const Attr *attr, const Features *features);
