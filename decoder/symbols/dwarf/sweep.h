/* Makes a probe for every address of a file's code, in batches that keep each unit's together. */
#pragma once

#include "decoder/symbols/dwarf/file.h"
#include "decoder/symbols/dwarf/probe.h"

/* Zero it to start. */
typedef struct {
    Vec(struct Stretch) stretches; /* by unit, then by address */
    uint32_t next;
    Probe *batch;
} Sweep;

/* False if there is no code, or it is spread too widely. */
bool sweep_start(Sweep *sweep, DwarfFile *file);

/* The probes have their units, and are good until the next call. Of a stretch that no unit covers,
 * and of all that follows the code, there is only the first. */
bool sweep_next(Sweep *sweep, Probes *probes);

void sweep_clear(Sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)
