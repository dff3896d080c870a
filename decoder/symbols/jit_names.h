#pragma once

#include "decoder/symbols/images.h"

/* Gives frames to the locations that a perf map or a jitdump names, and gives each JIT module the
 * path of the file that names it or would. The other locations are left without frames. */
void jit_name_locations(Images *images);
