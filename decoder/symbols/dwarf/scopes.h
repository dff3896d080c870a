/* The functions that hold a unit's probes, and the calls that were inlined into them. */
#pragma once

#include "decoder/symbols/dwarf/probe.h"
#include "decoder/symbols/dwarf/ranges.h"

typedef struct {
    uint32_t entry;    /* its offset in the unit */
    uint32_t caller;   /* the scope that it was inlined into; NO_INDEX for a real function */
    uint32_t function; /* the scope of the real function */
    uint32_t call_file, call_line;
} Scope;

typedef Vec(Scope) Scopes;

/* One address range of a real function, whether or not it holds a probe. */
typedef struct {
    uint32_t entry; /* the function's offset in the unit */
    Range range;
} Body;

typedef Vec(Body) Bodies;

/* Replaces what `scopes` and `bodies` hold, and sets each probe's `function` and innermost `scope`.
 * False if the unit is damaged, in which case the results are invalid. */
bool find_scopes(Unit *unit, Probes probes, Scopes *scopes, Bodies *bodies);
