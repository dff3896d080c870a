/* Split DWARF. The program keeps a skeleton of each unit, with its addresses and lines. The unit's
 * functions and inlined calls are in a .dwo file, or with other units' in a .dwp package. */
#pragma once

#include "decoder/symbols/dwarf/entry.h"
#include "decoder/symbols/dwarf/symbol_lookup.h"

/* A zeroed one is empty. */
typedef struct {
    Unit *unit;       /* open; NULL if there is none */
    DwarfFile *parts; /* the sections that the unit reads */
    Section info;     /* a .dwo file's entries */
} SplitUnit;

/* The unit in `container` that completes the skeleton whose root is given: it has the same dwo id,
 * and its functions have the sizes of their symbols. Borrows its arguments. */
SplitUnit split_unit_open(DwarfFile *container, const Entry *skeleton, SymbolLookup *symbols);
void split_unit_clear(SplitUnit *split);

/* Finds split units for dwarf_resolve. Embed it in an implementation. */
typedef struct SplitFinder {
    /* The result is valid until the next call. NULL if there is none. */
    Unit *(*find)(struct SplitFinder *finder, const Entry *skeleton);
} SplitFinder;
