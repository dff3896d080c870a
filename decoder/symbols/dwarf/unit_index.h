#pragma once

#include "decoder/symbols/dwarf/file.h"
#include "decoder/symbols/dwarf/probe.h"

/* Sets the `unit` of each probe that one covers. If several units claim an inline function's one
 * copy, the first wins, as it did in the linker. */
void find_units(DwarfFile *file, Probes probes);
