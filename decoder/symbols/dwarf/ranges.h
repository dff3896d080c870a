/* The addresses that an entry covers. */
#pragma once

#include "decoder/symbols/dwarf/entry.h"

typedef struct {
    uint64_t start, end;
} Range;

typedef Vec(Range) Ranges;

/* Replaces what `out` holds. Code that the linker discarded is left out. */
void entry_ranges(const Entry *entry, Ranges *out);
