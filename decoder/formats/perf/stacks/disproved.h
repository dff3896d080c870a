/* Samples are unwound as they arrive, using the build that perf lists for a path. Later records may
 * show that several files ran from that path, or that the file was replaced. The unwind rules may
 * then have come from the wrong file. */
#pragma once

#include "decoder/symbols/images.h"

/* Truncates every stack at its innermost frame that such rules were applied to. Call it once the
 * profile has its tallies. */
void cut_disproved_stacks(Images *images);
