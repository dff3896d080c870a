#pragma once

#include "decoder/formats/perf/file/features.h"

/* Describes the machine that made the recording. Anything not recorded is null or empty. */
json_t *describe_machine(const Features *features);
