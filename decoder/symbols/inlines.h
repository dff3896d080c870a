/* Adds DWARF's source lines and inlined frames to locations that symbols have named. */
#pragma once

#include "decoder/symbols/dwarf/probe.h"
#include "decoder/symbols/images.h"

typedef Vec(Probe) ProbeList;

/* Each probe has an ELF address, and its tag is a location of `image` with one frame. That frame
 * gets its source line, and the inlined frames are added after it. The image must have a DWARF
 * file. */
void inlines_add(Images *images, Image *image, ProbeList *probes);
