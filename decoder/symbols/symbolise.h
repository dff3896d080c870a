#pragma once

#include "decoder/symbols/images.h"

/* Symbolises every location that has no frames, and records in each module where its names came
 * from. An address that no verified file names gets its module's name. With `skip_inlines` no DWARF
 * is read, so there are no source lines either. */
void symbolise(Images *images, bool skip_inlines);
