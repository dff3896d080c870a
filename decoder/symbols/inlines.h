/* Adds what DWARF knows to locations that have been named by symbols. */
#pragma once

#include "decoder/symbols/dwarf/probe.h"
#include "decoder/symbols/images.h"

typedef Vec(Probe) ProbeList;

/* Each probe has an ELF address, and as its tag a location of `image` with one frame. That frame
 * gets its source line, and the inlined ones after it. The image must have a DWARF file. */
void inlines_add(Images *images, Image *image, ProbeList *probes);
