#pragma once

#include "decoder/formats/perf/replay/recording.h"

/* Queues the records of a `--threads` folder's data.N files, merged by time. Each file is one
 * ring: no header, no rounds, and its own compressed stream. */
void rings_read(Recording *recording);
