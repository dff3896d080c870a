#pragma once

#include "decoder/formats/perf/file/features.h"

/* The recording machine. What the recording does not tell is null or empty. */
json_t *describe_machine(const Features *features);
