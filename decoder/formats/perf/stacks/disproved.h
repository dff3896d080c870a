/* Samples are unwound as they come, with the build that perf lists for a path. Only later may it
 * show that several files ran from that path, or that the file was replaced, and so that the rules
 * may have been another's. */
#pragma once

#include "decoder/symbols/images.h"

/* Cuts every stack at its innermost frame that such rules were applied to. Call it once the profile
 * has its tallies. */
void cut_disproved_stacks(Images *images);
