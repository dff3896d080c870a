#pragma once

#include "decoder/symbols/images.h"

/* Symbolises the locations that a perf map or a jitdump names, and leaves the others without
 * frames. Sets each JIT module's path to the file that names it, or that would if it were found. */
void jit_name_locations(Images *images);
