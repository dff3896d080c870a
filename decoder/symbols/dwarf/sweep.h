/* Makes a probe for every address of a file's code, in batches that keep each unit's together. */
#pragma once

#include "decoder/symbols/dwarf/file.h"
#include "decoder/symbols/dwarf/probe.h"

/* Produces a probe for every address of a file's code, in batches that keep each unit's
 * together. */
typedef struct {
    Vec(struct UnitRange) ranges; /* by unit, then by address */
    uint32_t next;
    Probe *batch;
} Sweep;

/* False if there is no code, or it is spread too widely. */
bool sweep_start(Sweep *sweep, DwarfFile *file);

/* The probes have their units, and are valid until the next call. A range that no unit covers gets
 * a probe only for its first address, as does the space after the code. */
bool sweep_next(Sweep *sweep, Probes *probes);

void sweep_clear(Sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)
