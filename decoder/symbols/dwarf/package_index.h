/* A .dwp package's .debug_cu_index: which part of each section belongs to which unit. */
#pragma once

#include "decoder/symbols/dwarf/file.h"

/* Cuts the package's `sections` down to one unit's parts. Reads version 5 and GNU's version 2.
 * False if the unit is not listed, or the index is damaged. */
bool package_index_narrow(Cursor index, uint64_t dwo_id, Cursor sections[DEBUG_SECTION_COUNT]);
